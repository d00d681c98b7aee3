package dev.portico.proxy.credentials;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.portico.api.StoredNames;
import dev.portico.routing.PasswordFile;
import dev.portico.tls.ParsedCertificate;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.Base64;
import java.util.Collections;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.security.auth.x500.X500Principal;

/**
 * Answers the questions of access.lua, each one line of words.
 *
 * <pre>
 * password NAMESPACE COPY USER:PASSWORD   valid, invalid or unavailable
 * certificate TRUST LEAF CHAIN            the verdict, subject, issuer and PEM, between tabs
 * </pre>
 */
final class Credentials implements AutoCloseable {
  static final String UNAVAILABLE = "unavailable";

  private static final String VALID = "valid";
  private static final String INVALID = "invalid";
  private static final int REMEMBERED = 10_000;

  private final Function<String, Optional<PasswordFile>> passwords;
  private final FairChecks checks = new FairChecks();

  /** By a digest of the hash and the password, so that a changed hash misses. */
  private final Map<String, Boolean> validPasswords = leastRecentlyUsed();

  /** By a digest of the leaf. A resumed session brings only that. */
  private final Map<String, String> validChains = leastRecentlyUsed();

  /** A digest in memory must not make a password cheaper to guess from elsewhere. */
  private final String salt = UUID.randomUUID().toString();

  Credentials(Function<String, Optional<PasswordFile>> passwords) {
    this.passwords = passwords;
  }

  CompletableFuture<String> answer(String question) {
    String[] words = question.split(" ", 4);
    return words[0].equals("password")
        ? password(words[1], words[2], words[3])
        : certificate(words[1], words[2], words[3]);
  }

  @Override
  public void close() {
    checks.close();
  }

  private CompletableFuture<String> password(String namespace, String copy, String encoded) {
    Optional<PasswordFile> file = passwords.apply(copy).filter(each -> !each.hashes().isEmpty());
    if (file.isEmpty()) {
      return CompletableFuture.completedFuture(UNAVAILABLE);
    }
    // One character for each byte, since a hash is of the bytes that were typed.
    String[] sent =
        new String(org.apache.commons.codec.binary.Base64.decodeBase64(encoded), ISO_8859_1)
            .split(":", 2);
    String hash = file.get().hashes().get(new String(sent[0].getBytes(ISO_8859_1), UTF_8));
    if (hash == null || sent.length < 2) {
      return CompletableFuture.completedFuture(INVALID);
    }
    String key = StoredNames.digest(salt + hash + "\n" + sent[1], 64);
    if (validPasswords.get(key) != null) {
      return CompletableFuture.completedFuture(VALID);
    }
    return submit(
        namespace,
        key,
        () -> {
          if (!PasswordHashes.matches(sent[1].getBytes(ISO_8859_1), hash)) {
            return INVALID;
          }
          validPasswords.put(key, true);
          return VALID;
        });
  }

  private CompletableFuture<String> certificate(String trust, String leaf, String sentChain) {
    String tenant = StoredNames.digest(trust, 32);
    String leafKey = tenant + StoredNames.digest(leaf, 64);
    String chain = sentChain.isEmpty() ? validChains.getOrDefault(leafKey, "") : sentChain;
    return submit(
        tenant,
        leafKey + StoredNames.digest(chain, 32),
        () -> {
          List<String> parts =
              Stream.of(trust.split(",", -1)).map(part -> URLDecoder.decode(part, UTF_8)).toList();
          try {
            X509Certificate certificate =
                ClientTrust.certificates(Base64.getDecoder().decode(leaf)).get(0);
            ClientTrust.Verdict verdict =
                new ClientTrust(Integer.parseInt(parts.get(0)), parts.get(1), parts.get(2))
                    .judge(
                        certificate,
                        chain.isEmpty()
                            ? List.of()
                            : ClientTrust.certificates(Base64.getDecoder().decode(chain)),
                        Instant.now());
            if (verdict == ClientTrust.Verdict.VALID && !chain.isEmpty()) {
              validChains.put(leafKey, chain);
            }
            String pem =
                ParsedCertificate.of(certificate.getEncoded())
                    .map(ParsedCertificate::pem)
                    .orElse("");
            return String.join(
                "\t",
                verdict.name().toLowerCase(Locale.ROOT),
                printable(certificate.getSubjectX500Principal()),
                printable(certificate.getIssuerX500Principal()),
                URLEncoder.encode(pem, UTF_8).replace("+", "%20"));
          } catch (CertificateException unreadable) {
            return INVALID + "\t\t\t";
          }
        });
  }

  private CompletableFuture<String> submit(String tenant, String key, Supplier<String> work) {
    return checks
        .submit(tenant, key, work)
        .orElseGet(() -> CompletableFuture.completedFuture(UNAVAILABLE));
  }

  /** As OpenSSL prints it for RFC 2253. A name may hold any character, line breaks too. */
  private static String printable(X500Principal name) {
    StringBuilder text = new StringBuilder();
    for (byte each :
        name.getName(
                X500Principal.RFC2253,
                Map.of("1.2.840.113549.1.9.1", "emailAddress", "2.5.4.5", "serialNumber"))
            .getBytes(UTF_8)) {
      text.append(
          each >= ' ' && each <= '~'
              ? Character.toString(each)
              : "\\" + HexFormat.of().withUpperCase().toHexDigits(each));
    }
    return text.toString();
  }

  private static <V> Map<String, V> leastRecentlyUsed() {
    return Collections.synchronizedMap(
        new LinkedHashMap<>(16, 0.75f, true) {
          private static final long serialVersionUID = 1;

          @Override
          protected boolean removeEldestEntry(Map.Entry<String, V> eldest) {
            return size() > REMEMBERED;
          }
        });
  }
}
