/** Builds, splits, searches and parses lines of text. */
public class Strings {
    public static void main(String[] args) {
        String[] origins = {"Ethiopia", "Kenya", "Colombia", "Panama", "Yunnan"};
        long checksum = 0;
        for (int round = 0; round < 40; round++) {
            StringBuilder table = new StringBuilder();
            for (int i = 0; i < 1000; i++) {
                table.append(origins[i % origins.length]).append(',').append(i * round).append(", lot " + i + " \n");
            }
            for (String line : table.toString().split("\n")) {
                String[] fields = line.split(",");
                checksum += Integer.parseInt(fields[1]) + fields[0].toUpperCase().hashCode();
                checksum += fields[2].trim().replace("lot", "batch").length() + line.indexOf("lot");
                if (fields[0].equals("Kenya") || fields[0].startsWith("Pan")) {
                    checksum += line.substring(2).charAt(1);
                }
            }
        }
        System.out.println(checksum);
    }
}
