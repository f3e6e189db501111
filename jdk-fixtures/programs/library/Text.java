package library;

import static support.Show.attempt;
import static support.Show.show;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.text.Normalizer;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Regular expressions, strings in both codings, character sets and formatting. */
public class Text {
    static String ascii(Object value) {
        return value.toString().chars().mapToObj(c -> c < 127 ? "" + (char) c : "\\u" + Integer.toHexString(c)).collect(Collectors.joining());
    }

    public static void main(String[] args) throws Exception {
        String text = "Caf\u00e9 2024-02-29, aaab; \u676f\u6d4b \ud83c\udf75 x=1.5e3 abab";
        for (String pattern : List.of("(?<y>\\d{4})-(\\d\\d)", "(?iu)CAF\u00c9", "\\p{IsHan}+", "a+?b|a++c", "(ab)\\1$", "(?<==)[\\d.e]+", "\\X\\sx", "(", "\\b\\w")) {
            attempt(ascii(pattern), () -> ascii(Pattern.compile(pattern).matcher(text).results().map(found -> found.start() + ":" + found.group()).toList()));
        }
        show("replace", ascii(text.replaceAll("(\\d+)-(\\d+)", "$2/$1")), ascii(List.of(text.split("[ ,;]+", 4))));
        for (String sample : List.of("stra\u00dfe and more than sixteen letters", text)) {
            show("string", sample.hashCode(), sample.indexOf("ab"), sample.indexOf('e'), sample.lastIndexOf('a'), sample.compareTo("stra\u00ff"),
                sample.codePointCount(0, sample.length()), ascii(sample.toUpperCase(Locale.ROOT)), ascii(new StringBuilder(sample).reverse()),
                new String(sample.toCharArray()).intern() == sample, sample.equals(sample.substring(0, sample.length() - 1) + "!"));
            for (String name : List.of("UTF-8", "UTF-16", "ISO-8859-1", "US-ASCII", "GBK", "IBM037")) {
                byte[] bytes = sample.getBytes(name);
                show(name, bytes.length, Arrays.hashCode(bytes), new String(bytes, name).hashCode());
            }
        }
        show("normalised", ascii(Normalizer.normalize("\u00e9\ufb01", Normalizer.Form.NFKD)), Character.getName(0x1f375));
        show("format", String.format(Locale.ROOT, "%,d|%08.3f|%e|%-5s|%#x|%a", 1234567, Math.PI, 1e-7, "ab", 255, 0.1));
        show("time", ZonedDateTime.of(2024, 3, 31, 0, 30, 0, 0, ZoneOffset.UTC).plusHours(1).withZoneSameInstant(ZoneId.of("Europe/Paris")));
        BigInteger big = BigInteger.valueOf(3).pow(1500);
        show("numbers", big.multiply(big.add(BigInteger.TEN)).mod(BigInteger.TWO.pow(89).subtract(BigInteger.ONE)), BigDecimal.TEN.sqrt(MathContext.DECIMAL128));
    }
}
