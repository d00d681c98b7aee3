package dev.portico.dataplane.haproxy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.Backend;
import dev.portico.api.Backend.Protocol;
import dev.portico.api.BackendSettings;
import dev.portico.api.HealthCheck;
import dev.portico.api.Names;
import dev.portico.api.ObjectKey;
import dev.portico.api.RouteTableSpec.Match;
import dev.portico.dataplane.haproxy.plan.Command;
import dev.portico.dataplane.haproxy.plan.Endpoint;
import dev.portico.dataplane.haproxy.plan.PemBundle;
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
  private static final String KEY = "(!default|" + HOST + PATH + "\\??)";
  private static final String BACKEND =
      "([bt]\\d+|not-found|unavailable)\\|(-|" + NAME + "(/" + NAME + ")?)";
  private static final String VALUE =
      "(plain\\|%s|policy\\|%1$s\\|SERVE\\|(-|[0-9a-f]{32})\\|\\d+\\|\\d+(\\|(-|%s)){2})"
          .formatted(BACKEND, PATH);
  private static final String RANGE = "[0-9a-f]{32}/(8|32)/[0-9A-F]*";
  private static final String STORE =
      "(fallback\\.pem|\\.\\./keys/(tls-[0-9a-f]{32}|self-signed)\\.[0-9a-f]{32}\\.pem)";
  private static final String SERVER =
      "s\\d+ ([0-9.]+|\\[[0-9a-f:]+]):\\d+ pool-max-conn -1 pool-purge-delay 5s( check inter 1s"
          + " rise 1 fall 1 verify none)?";
  private static final String TAILORED =
      "backend t0\n"
          + "  cookie portico-[0-9a-f]+ insert indirect nocache httponly dynamic\n"
          + "  dynamic-cookie-key portico-[0-9a-f]+\n"
          + "(  http-(request|response) set-header \\w[-\\w.]*"
          + " '(%\\[(bin\\([0-9a-f]+\\)|src_port|var\\(txn\\.nothing\\))])*'\n"
          + "){2}  timeout check 1s\n"
          + "  option httpchk\n"
          + "  http-check connect\n"
          + "  http-check send meth GET uri /[-\\w.~/%?&=+,:@]* ver HTTP/1.1 hdr host "
          + HOST
          + "\n  http-check expect status 200\n";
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
              "add server [bt]\\d+/" + SERVER + "\n",
              "(en|dis)able (server|health) [bt]\\d+/s\\d+\n",
              "enable dynamic-cookie backend t0\n",
              "(new|commit|del) ssl cert " + STORE + "\n",
              "set ssl cert " + STORE + " <<\n" + PEM + "\n",
              "add ssl crt-list certificates\\.list <<\n" + STORE + " " + HOST + "\n\n"));
  private static final String EMPTY_CONFIG = new Planner(new Settings()).files().get("haproxy.cfg");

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
              Map.entry("certificate", Planner.PAIR.certificatePem()),
              Map.entry("key", Planner.PAIR.keyPem())));

  record Splice(String field, int position, List<String> fragments) {}

  @Provide
  Arbitrary<List<Splice>> splices() {
    Arbitrary<String> fragment =
        Arbitraries.frequencyOf(
            Tuple.of(9, Arbitraries.of(FRAGMENTS)),
            Tuple.of(1, Arbitraries.strings().ofMaxLength(3)));
    return Combinators.combine(
            Arbitraries.of(FIELDS.keySet()),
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
    Planner planner = new Planner(new Settings().allowingExternalName());
    Table table = supply(planner, text);

    List<Command> commands = new ArrayList<>(Planner.commands(planner.put(List.of(table))));
    Map<String, String> files = planner.files();
    commands.addAll(Planner.commands(planner.put(List.of(new Table(table.key)))));
    commands.addAll(planner.plan.sweep());
    commands.addAll(planner.plan.sweep());

    for (Command command : commands) {
      assertThat(command.wire()).doesNotContainPattern("(?<!\\\\);");
      assertThat(command.wire().replace("\\;", ";")).matches(COMMAND);
    }
    assertThat(
            files
                .get("haproxy.cfg")
                .replaceAll("(?m)^  server " + SERVER + "\n", "")
                .replaceFirst(TAILORED, ""))
        .isEqualTo(EMPTY_CONFIG);
    assertThat(files.get("routes.map")).matches("(" + KEY + " " + VALUE + "\n){1,5}");
    assertThat(files.get("ranges.map")).matches("(" + RANGE + " allow\n){0,8}");
    assertThat(files.get("certificates.list"))
        .matches("fallback\\.pem !\\*\n(" + STORE + " " + HOST + "\n)?");

    // Or the property could hold merely because everything was thrown away.
    Statistics.label("odd text in the map")
        .collect(files.get("routes.map").matches("(?s).*[;$'@,)%].*"))
        .coverage(cases -> cases.check(true).percentage(share -> share > 2));
    Statistics.label("odd text in a header")
        .collect(
            files.get("haproxy.cfg").contains("X-Shop")
                && text.get("value").matches("(?s).*[#$'%\"].*"))
        .coverage(cases -> cases.check(true).count(count -> count >= 5));
  }

  private static Table supply(Planner planner, Map<String, String> text) {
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
    Set<Endpoint> endpoints = EndpointSlices.usable(List.of(slice), text.get("port"), true);
    planner.sources.services.put(key.sibling(text.get("service")), endpoints);
    planner.sources.external = target -> endpoints;
    String copy = Names.keyPairCopy(key.sibling(text.get("secret")));
    planner.sources.keyPairs.put(
        copy, PemBundle.parse(copy, text.get("certificate"), text.get("key")));
    List<BackendSettings.Header> headers =
        List.of(new BackendSettings.Header(text.get("header"), text.get("value")));
    HealthCheck.Request check =
        new HealthCheck.Request(
            HealthCheck.Type.HTTP, null, text.get("checkPath"), text.get("checkHost"), null);
    return new Table(key)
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
            Match.PREFIX,
            text.get("path"),
            new Backend(text.get("service"), 80, text.get("port"), Protocol.HTTP, null))
        .route(
            text.get("host"),
            Match.EXACT,
            "/far",
            new Backend("far", 80, "", Protocol.HTTP, text.get("external")))
        .tls(text.get("secret"), text.get("host"))
        .rewrite(text.get("rewrite"))
        .onlyFrom(text.get("range"));
  }
}
