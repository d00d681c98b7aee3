package dev.portico.tls;

import java.io.ByteArrayOutputStream;
import java.security.PublicKey;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.regex.Pattern;

/** The PEM format, and just enough DER to bring every private key into one form. */
final class Pem {
  private static final Pattern BLOCK =
      Pattern.compile("-----BEGIN ([A-Z0-9 ]++)-----([^-]*+)-----END \\1-----");
  private static final int SEQUENCE = 0x30;
  private static final int OCTET_STRING = 0x04;
  private static final byte[] VERSION_ZERO = {0x02, 0x01, 0x00};

  private Pem() {}

  /** The content of each block with this label. Throws if one is not base64. */
  static List<byte[]> decode(String text, String label) {
    return BLOCK
        .matcher(text)
        .results()
        .filter(block -> block.group(1).equals(label))
        .map(block -> Base64.getDecoder().decode(block.group(2).replaceAll("\\s", "")))
        .toList();
  }

  /** How many such blocks begin, whole or not. */
  static int count(String text, String label) {
    return text.split("-----BEGIN " + label + "-----", -1).length - 1;
  }

  static String encode(String label, byte[] der) {
    String body = Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(der);
    return "-----BEGIN " + label + "-----\n" + body + "\n-----END " + label + "-----\n";
  }

  /** Wraps a traditional RSA or EC key as PKCS #8, borrowing the algorithm of its public key. */
  static byte[] toPkcs8(byte[] traditional, PublicKey publicKey) {
    byte[] info = publicKey.getEncoded();
    int start = (info[1] & 0x80) == 0 ? 2 : 2 + (info[1] & 0x7f);
    byte[] algorithm = Arrays.copyOfRange(info, start, start + 2 + (info[start + 1] & 0x7f));
    return element(SEQUENCE, VERSION_ZERO, algorithm, element(OCTET_STRING, traditional));
  }

  private static byte[] element(int tag, byte[]... parts) {
    int length = Arrays.stream(parts).mapToInt(part -> part.length).sum();
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    out.write(tag);
    if (length > 0xff) {
      out.write(0x82);
      out.write(length >> 8);
    } else if (length > 0x7f) {
      out.write(0x81);
    }
    out.write(length);
    Arrays.stream(parts).forEach(out::writeBytes);
    return out.toByteArray();
  }
}
