package library;

import static support.Show.show;

import java.nio.charset.StandardCharsets;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.security.spec.AlgorithmParameterSpec;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import javax.crypto.Cipher;
import javax.crypto.Mac;
import javax.crypto.SecretKey;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

public class Crypto {
    static final HexFormat HEX = HexFormat.of();

    public static void main(String[] args) throws Exception {
        byte[] message = "a message of more than one block, ".repeat(9).getBytes(StandardCharsets.UTF_8);
        for (String name : List.of("MD5", "SHA-1", "SHA-256", "SHA-512", "SHA3-256")) {
            show(name, HEX.formatHex(MessageDigest.getInstance(name).digest(message)));
        }
        byte[] key = Arrays.copyOf(message, 32);
        Mac mac = Mac.getInstance("HmacSHA256");
        mac.init(new SecretKeySpec(key, "HmacSHA256"));
        show("hmac", Base64.getEncoder().encodeToString(mac.doFinal(message)));
        List<AlgorithmParameterSpec> nonces = List.of(new IvParameterSpec(new byte[16]), new GCMParameterSpec(128, new byte[12]), new IvParameterSpec(new byte[12]));
        List<String> names = List.of("AES/CBC/PKCS5Padding", "AES/GCM/NoPadding", "ChaCha20-Poly1305");
        for (int i = 0; i < names.size(); i++) {
            SecretKey secret = new SecretKeySpec(key, names.get(i).split("[/-]")[0]);
            Cipher sealer = Cipher.getInstance(names.get(i));
            Cipher opener = Cipher.getInstance(names.get(i));
            sealer.init(Cipher.ENCRYPT_MODE, secret, nonces.get(i));
            opener.init(Cipher.DECRYPT_MODE, secret, nonces.get(i));
            byte[] sealed = sealer.doFinal(message);
            show(names.get(i), Arrays.hashCode(sealed), Arrays.equals(opener.doFinal(sealed), message));
        }
        SecureRandom seeded = SecureRandom.getInstance("SHA1PRNG");
        seeded.setSeed(1);
        KeyPairGenerator generator = KeyPairGenerator.getInstance("RSA");
        generator.initialize(512, seeded);
        KeyPair pair = generator.generateKeyPair();
        java.security.Signature signature = java.security.Signature.getInstance("SHA256withRSA");
        signature.initSign(pair.getPrivate());
        signature.update(message);
        byte[] signed = signature.sign();
        signature.initVerify(pair.getPublic());
        signature.update(message);
        show("rsa", HEX.formatHex(signed), signature.verify(signed));
        show("system randomness", UUID.randomUUID().version());
    }
}
