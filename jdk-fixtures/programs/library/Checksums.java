package library;

import static support.Show.show;

import java.math.BigInteger;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Random;
import java.util.zip.*;

/** Digests, checksums, widened text and powers, whose inner steps the VM does itself, at every awkward size. */
public class Checksums {
    public static void main(String[] args) throws Exception {
        Random random = new Random(1);
        byte[] bytes = new byte[700];
        random.nextBytes(bytes);
        for (String name : new String[] {"SHA-1", "SHA-224", "SHA-256", "SHA-384", "SHA-512"}) {
            MessageDigest digest = MessageDigest.getInstance(name);
            for (int length = 0; length < 400; length += 7) {
                digest.update(digest.digest());
                digest.update(bytes, length % 13, length);
            }
            show(name, HexFormat.of().formatHex(((MessageDigest) digest.clone()).digest()));
        }
        StringBuilder text = new StringBuilder("caf\u00e9 ".repeat(20)).append('\u8336').append("and tea", 1, 6).append("\u00ff");
        char[] characters = new char[40];
        text.toString().getChars(75, 107, characters, 3);
        show("widened text", text.toString().hashCode(), Arrays.hashCode(characters));
        byte[] large = new byte[700_000];
        random.nextBytes(large);
        for (Checksum checksum : new Checksum[] {new CRC32C(), new CRC32(), new Adler32()}) {
            for (int length = 0; length < 600; length++) {
                checksum.update(bytes, length % 13, length);
            }
            checksum.update(large, 5, large.length - 9);
            show(checksum.getClass().getSimpleName(), checksum.getValue());
        }
        for (int bits : new int[] {2, 31, 32, 33, 63, 64, 65, 127, 128, 129, 521, 1024, 4500}) {
            BigInteger full = BigInteger.ONE.shiftLeft(bits).subtract(BigInteger.ONE);
            for (BigInteger modulus : new BigInteger[] {full, new BigInteger(bits, random).setBit(0).setBit(bits - 1)}) {
                BigInteger exponent = new BigInteger(70, random);
                show("power", bits, new BigInteger(bits + 9, random).modPow(exponent, modulus).hashCode(),
                        modulus.subtract(BigInteger.ONE).modPow(exponent, modulus).hashCode(), modulus.modPow(exponent, modulus));
            }
        }
    }
}
