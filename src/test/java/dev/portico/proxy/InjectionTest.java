package dev.portico.proxy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.BackendSettings;
import dev.portico.api.HealthCheck;
import dev.portico.api.PathType;
import dev.portico.api.RouteFilter;
import dev.portico.api.RouteMatch;
import dev.portico.api.RouteRule;
import dev.portico.api.ServiceBackend;
import dev.portico.api.ServiceBackend.Protocol;
import dev.portico.api.StoredNames;
import dev.portico.net.IpPort;
import dev.portico.problem.ObjectKey;
import dev.portico.proxy.config.PemBundle;
import dev.portico.proxy.config.RuntimeCommand;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSliceBuilder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.Tuple;
import net.jqwik.api.statistics.Statistics;

/**
 * Feeds hostile text through every field that a tenant controls. Whatever survives parsing must
 * come out as one value within a line of a fixed shape.
 */
class InjectionTest {
  private static final String NAME = "[a-z0-9][-a-z0-9.]*";
  private static final String HOST = "(\\*|(\\*\\.)?" + NAME + ")";
  private static final String PATH = "/[-A-Za-z0-9._~!$&'()+,;=:@/%]*";

  /** The number follows from the health checks. */
  private static final String SPARE_FILES = "(?<=maxpipes )\\d+";

  private static final String KEY = "(!default|" + HOST + PATH + "\\??)";
  private static final String BACKEND =
      "((b|cookie-)\\d+|not-found|unavailable|closed)\\|(-|" + NAME + "(/" + NAME + ")?)";
  private static final String ID = "[0-9a-f]{32}";
  private static final String VALUE =
      "(plain\\|%1$s|policy\\|%1$s\\|SERVE\\|(-|%4$s)\\|\\d+\\|\\d+(\\|(-|%2$s)){2}\\|-\\|(-|%3$s)(\\|-){5}|rules\\|closed\\|%4$s\\|SERVE\\|(any|-)(\\|-){5}\\|(-|%3$s))"
          .formatted(BACKEND, PATH, HOST, ID);

  /** Tenant text is percent-encoded, so bars and commas are only ever separators. */
  private static final String RULE = ID + "\\d [-\\w.*%,|]+";

  private static final String RANGE = "[0-9a-f]{32}/(8|32)/[0-9A-F]*";
  private static final String STORE =
      "(fallback\\.pem|\\.\\./keys/(tls-[0-9a-f]{32}|self-signed)\\.[0-9a-f]{32}\\.pem)";
  private static final String SERVER =
      "s\\d+ ([0-9.]+|\\[[0-9a-f:]+]):\\d+( check inter 1s"
          + " rise 1 fall 1 verify none)? id \\d+( disabled)?";
  private static final String CHECK =
      "  timeout check 1s\n"
          + "  option httpchk\n"
          + "  http-check connect\n"
          + "  http-check send meth GET uri /[-\\w.~/%?&=+,:@]* ver HTTP/1.1 hdr host "
          + HOST
          + "\n  http-check expect status 200\n"
          + "  dynamic-cookie-key portico-[0-9a-f]+\n";
  private static final String PEM =
      "(-----(BEGIN|END) (CERTIFICATE|PRIVATE KEY)-----\n|[A-Za-z0-9+/=]{1,64}\n)+";
  private static final Pattern COMMAND =
      Pattern.compile(
          String.join(
              "|",
              "(add|set) map routes\\.map " + KEY + " " + VALUE + "\n",
              "del map routes\\.map " + KEY + "\n",
              "add map ranges\\.map " + RANGE + " allow\n",
              "del map ranges\\.map " + RANGE + "\n",
              "add server (b|cookie-)\\d+/" + SERVER + "\n",
              "(en|dis)able (server|health) (b|cookie-)\\d+/s\\d+\n",
              "set dynamic-cookie-key backend cookie-0 portico-[0-9a-f]+\n",
              "add map rules\\.map " + RULE + "\n",
              "del map rules\\.map " + ID + "\\d\n",
              "(new|commit|del) ssl cert " + STORE + "\n",
              "set ssl cert " + STORE + " <<\n" + PEM + "\n",
              "add ssl crt-list certificates\\.list <<\n" + STORE + " " + HOST + "\n\n"));
  private static final String EMPTY_CONFIG =
      new ConfigRig(new TestSettings()).files().get("haproxy.cfg");

  private static final List<String> FRAGMENTS =
      List.of(
          "\n",
          "\r\n",
          "\n\n",
          " ",
          "\t",
          "\0",
          ";",
          "\\",
          "\\;",
          "#",
          "\"",
          "'",
          "|",
          "?",
          "<<",
          " <<\n",
          "!",
          "*",
          "[",
          "]",
          "%",
          "%0a",
          "%[env(HOME)]",
          "${HOME}",
          "$HOME",
          "@1",
          ",",
          ")",
          "..",
          "/",
          ".",
          "é",
          "\u2028",
          ";shutdown frontend main",
          "\nbackend evil",
          "a",
          "-b",
          "0");

  /** A valid value for each field, into some of which hostile text is spliced. */
  private static final Map<String, String> FIELDS =
      new TreeMap<>(
          Map.ofEntries(
              Map.entry("namespace", "shop"),
              Map.entry("name", "web"),
              Map.entry("host", "*.shop.test"),
              Map.entry("path", "/a/b"),
              Map.entry("rewrite", "/c"),
              Map.entry("pattern", "/p/(.*)"),
              Map.entry("cookie", "beta"),
              Map.entry("body", "gone"),
              Map.entry("service", "web"),
              Map.entry("port", "http"),
              Map.entry("external", "far.test"),
              Map.entry("secret", "pair"),
              Map.entry("header", "X-Shop"),
              Map.entry("value", "a {client_port}"),
              Map.entry("checkPath", "/up"),
              Map.entry("checkHost", "up.test"),
              Map.entry("range", "2001:db8::/33"),
              Map.entry("address", "192.0.2.7"),
              Map.entry("certificate", ConfigRig.PAIR.certificatePem()),
              Map.entry("key", ConfigRig.PAIR.keyPem())));

  record Splice(String field, int position, List<String> fragments) {}

  @Provide
  Arbitrary<List<Splice>> splices() {
    Arbitrary<String> fragment =
        Arbitraries.frequencyOf(
            Tuple.of(9, Arbitraries.of(FRAGMENTS)),
            Tuple.of(1, Arbitraries.strings().ofMaxLength(3)));
    return Combinators.combine(
            Arbitraries.frequencyOf(
                Tuple.of(9, Arbitraries.of(FIELDS.keySet())),
                Tuple.of(1, Arbitraries.just("value"))),
            Arbitraries.integers().between(0, 1000),
            fragment.list().ofMinSize(1).ofMaxSize(2))
        .as(Splice::new)
        .list()
        .ofMinSize(1)
        .ofMaxSize(3);
  }

  @Property(tries = 2000, seed = "20260101")
  void tenantTextStaysText(@ForAll("splices") List<Splice> splices) {
    Map<String, String> text = new HashMap<>(FIELDS);
    for (Splice splice : splices) {
      StringBuilder value = new StringBuilder(text.get(splice.field()));
      text.put(
          splice.field(),
          value
              .insert(splice.position() % (value.length() + 1), String.join("", splice.fragments()))
              .toString());
    }
    ConfigRig planner = new ConfigRig(new TestSettings().allowingExternalName());
    TestTable table = supply(planner, text);

    List<RuntimeCommand> commands =
        new ArrayList<>(ConfigRig.commands(planner.put(List.of(table))));
    Map<String, String> files = planner.files();
    commands.addAll(ConfigRig.commands(planner.put(List.of(new TestTable(table.key)))));
    commands.addAll(planner.plan.sweep());
    commands.addAll(planner.plan.sweep());

    for (RuntimeCommand command : commands) {
      assertThat(command.encoded()).doesNotContainPattern("(?<!\\\\);");
      assertThat(command.encoded().replace("\\;", ";")).matches(COMMAND);
    }
    assertThat(
            files
                .get("haproxy.cfg")
                .replaceAll("(?m)^  server " + SERVER + "\n", "")
                .replaceFirst(CHECK, "")
                .replaceFirst(SPARE_FILES, ""))
        .isEqualTo(EMPTY_CONFIG.replaceFirst(SPARE_FILES, ""));
    assertThat(files.get("routes.map")).matches("(" + KEY + " " + VALUE + "\n){1,6}");
    assertThat(files.get("rules.map")).matches("(" + RULE + "\n)*");
    assertThat(files.get("ranges.map")).matches("(" + RANGE + " allow\n){0,8}");
    assertThat(files.get("certificates.list"))
        .matches("fallback\\.pem !\\*\n(" + STORE + " " + HOST + "\n)?");

    // Or the property could hold merely because everything was thrown away.
    Statistics.label("odd text in the map")
        .collect(files.get("routes.map").matches("(?s).*[;$'@,)%].*"))
        .coverage(cases -> cases.check(true).count(count -> count >= 20));
    Statistics.label("odd text in a header")
        .collect(
            files.get("rules.map").contains("X-Shop")
                && text.get("value").matches("(?s).*[#$'%\"].*"))
        .coverage(cases -> cases.check(true).count(count -> count >= 5));
  }

  private static TestTable supply(ConfigRig planner, Map<String, String> text) {
    ObjectKey key = new ObjectKey(text.get("namespace"), text.get("name"));
    EndpointSlice slice =
        new EndpointSliceBuilder()
            .addNewPort()
            .withName(text.get("port"))
            .withPort(80)
            .endPort()
            .addNewEndpoint()
            .withAddresses(text.get("address"))
            .endEndpoint()
            .build();
    Set<IpPort> endpoints = ServiceEndpoints.usable(List.of(slice), text.get("port"), true);
    planner.sources.services.put(key.sibling(text.get("service")), endpoints);
    planner.sources.external = target -> endpoints;
    String copy = StoredNames.keyPairCopy(key.sibling(text.get("secret")));
    planner.sources.keyPairs.put(
        copy, PemBundle.parse(copy, text.get("certificate"), text.get("key")));
    List<BackendSettings.Header> headers =
        List.of(new BackendSettings.Header(text.get("header"), text.get("value")));
    HealthCheck.Request check =
        new HealthCheck.Request(
            HealthCheck.Type.HTTP, null, text.get("checkPath"), text.get("checkHost"), null);
    return new TestTable(key)
        .settings(
            text.get("service"),
            new BackendSettings.Traffic(
                5,
                5,
                new BackendSettings.Affinity(BackendSettings.AffinityType.COOKIE, 0),
                headers,
                headers),
            new HealthCheck(HealthCheck.Source.BACKEND_CONFIG, check, 1, 1, 1, 1, null, null))
        .route(
            text.get("host"),
            PathType.PREFIX,
            text.get("path"),
            new ServiceBackend(text.get("service"), 80, text.get("port"), Protocol.HTTP, null))
        .route(
            text.get("host"),
            PathType.EXACT,
            "/far",
            new ServiceBackend("far", 80, "", Protocol.HTTP, text.get("external")))
        .rule(
            new RouteRule(
                List.of(
                    new RouteMatch(
                        text.get("host"),
                        PathType.PATTERN,
                        text.get("pattern"),
                        List.of(
                            new RouteMatch.Condition(
                                null,
                                null,
                                null,
                                new RouteMatch.Value(text.get("cookie"), text.get("value"), null))),
                        null)),
                List.of(RouteFilter.of(new RouteFilter.FixedResponse(200, null, text.get("body")))),
                null,
                null,
                null))
        .tls(text.get("secret"), text.get("host"))
        .rewrite(text.get("rewrite"))
        .onlyFrom(text.get("range"));
  }
}
