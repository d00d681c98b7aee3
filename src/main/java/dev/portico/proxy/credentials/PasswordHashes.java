package dev.portico.proxy.credentials;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Base64;
import org.apache.commons.codec.digest.Crypt;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.commons.codec.digest.Md5Crypt;
import org.bouncycastle.crypto.DataLengthException;
import org.bouncycastle.crypto.generators.OpenBSDBCrypt;

/** Checks a password against a hash that {@link dev.portico.routing.PasswordFile} has accepted. */
final class PasswordHashes {
  /** The time for SHA crypt grows with the square of this. */
  private static final int MAX_LENGTH = 256;

  private static final int SHA1_LENGTH = 20;

  private PasswordHashes() {}

  static boolean matches(byte[] password, String hash) {
    try {
      return password.length <= MAX_LENGTH && check(password, hash);
    } catch (IllegalArgumentException | DataLengthException malformed) {
      return false;
    }
  }

  // The libraries wipe the array that they are given.
  private static boolean check(byte[] password, String hash) {
    if (hash.startsWith("$2")) {
      return OpenBSDBCrypt.checkPassword(hash, password.clone());
    }
    if (hash.startsWith("{PLAIN}")) {
      return MessageDigest.isEqual(password, hash.substring("{PLAIN}".length()).getBytes(UTF_8));
    }
    if (hash.startsWith("{")) {
      byte[] stored = Base64.getDecoder().decode(hash.substring(hash.indexOf('}') + 1));
      MessageDigest sha1 = DigestUtils.getSha1Digest();
      sha1.update(password);
      return MessageDigest.isEqual(
          sha1.digest(Arrays.copyOfRange(stored, SHA1_LENGTH, stored.length)),
          Arrays.copyOf(stored, SHA1_LENGTH));
    }
    String computed =
        hash.startsWith("$apr1$")
            ? Md5Crypt.apr1Crypt(password.clone(), hash)
            : Crypt.crypt(password.clone(), hash);
    return MessageDigest.isEqual(computed.getBytes(UTF_8), hash.getBytes(UTF_8));
  }
}
