import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Matches log lines against patterns. */
public class Regex {
    public static void main(String[] args) {
        Pattern request = Pattern.compile("(\\d+)\\.(\\d+) \\[(\\w+)] \"(GET|POST) (/[^ ?\"]*)(\\?.*)?\"");
        Pattern word = Pattern.compile("\\b[a-z]{4,}\\b");
        long checksum = 0;
        for (int i = 0; i < 8000; i++) {
            String line = i + "." + i % 251 + " [info] \"" + (i % 3 == 0 ? "POST" : "GET") + " /beans/lot" + i + "?roast=light\"";
            Matcher matcher = request.matcher(line);
            if (matcher.matches()) {
                checksum += matcher.group(5).length() + matcher.end(2);
            }
            checksum += word.matcher(line).replaceAll("_").length();
        }
        System.out.println(checksum);
    }
}
