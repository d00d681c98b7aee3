package dev.portico.tls;

import java.io.IOException;
import java.io.StringReader;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.bouncycastle.util.encoders.DecoderException;
import org.bouncycastle.util.io.pem.PemObject;
import org.bouncycastle.util.io.pem.PemReader;

/** Splits a PEM file into blocks. Each is parsed alone, so a damaged one affects no other. */
final class Pem {
  private static final String BEGIN = "-----BEGIN ";
  private static final Pattern BEFORE_BLOCK = Pattern.compile("(?=" + BEGIN + ")");
  private static final Pattern BOUNDARY = Pattern.compile("-----(?:BEGIN|END) [A-Z0-9 ]++-----");

  /**
   * One block.
   *
   * @param text from its first line up to the next block
   */
  record Block(String label, String text) {
    /** Empty if the block does not end, or is not base64. */
    Optional<byte[]> content() {
      // Joined files and templates leave boundaries indented, or amid other text.
      try (PemReader reader =
          new PemReader(new StringReader(BOUNDARY.matcher(text).replaceAll("\n$0\n")))) {
        return Optional.ofNullable(reader.readPemObject()).map(PemObject::getContent);
      } catch (IOException | DecoderException e) {
        return Optional.empty();
      }
    }

    boolean isEncrypted() {
      return label.startsWith("ENCRYPTED") || text.contains("Proc-Type: 4,ENCRYPTED");
    }

    /** Keeps a key out of logs. */
    @Override
    public String toString() {
      return label;
    }
  }

  private Pem() {}

  static List<Block> blocks(String text, Predicate<String> labels) {
    return BEFORE_BLOCK
        .splitAsStream(text)
        .filter(part -> part.startsWith(BEGIN))
        .map(part -> new Block(part.substring(BEGIN.length()).split("-----", 2)[0], part))
        .filter(block -> labels.test(block.label()))
        .toList();
  }

  static String encode(String label, byte[] der) {
    String body = Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(der);
    return BEGIN + label + "-----\n" + body + "\n-----END " + label + "-----\n";
  }
}
