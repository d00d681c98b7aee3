package dev.portico.proxy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.PathType;
import dev.portico.api.ServiceBackend.Protocol;
import dev.portico.proxy.config.BackendAssignments;
import dev.portico.proxy.config.BackendLayout;
import dev.portico.proxy.config.BackendPool;
import dev.portico.proxy.config.BackendSlot;
import dev.portico.proxy.config.PodCapacity;
import dev.portico.proxy.config.RuntimeCommand;
import dev.portico.proxy.config.UpdateFilter;
import dev.portico.routing.Host;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DesiredConfigTest {
  private static final PathType[] SEGMENT_TYPES = {
    PathType.EXACT, PathType.BELOW, PathType.PREFIX, PathType.FALLBACK
  };
  private static final List<String> HOSTS = List.of("a.test", "b.test", "*.test", "*");
  private static final List<String> PATHS = List.of("/", "/a", "/a/", "/a/b", "/a/b/c", "/ab");

  private final ConfigRig planner = new ConfigRig(new TestSettings());

  @Test
  void afterEveryCommandEachRequestGetsItsOldAnswerOrItsNew() {
    Random random = new Random(4);
    for (int round = 0; round < 300; round++) {
      Map<String, String> map = routeMap();
      Map<String, String> before = answers(map);

      List<RuntimeCommand> commands =
          planner.put(List.of(randomTable(random), randomTable(random))).routes();

      Map<String, String> after = answers(routeMap());
      for (RuntimeCommand command : commands) {
        List<String> words = command.words();
        assertThat(map.containsKey(words.get(3)))
            .as("%s", command)
            .isEqualTo(!words.get(0).equals("add"));
        map.compute(words.get(3), (key, old) -> words.get(0).equals("del") ? null : words.get(4));
        answers(map)
            .forEach(
                (request, answer) ->
                    assertThat(answer)
                        .as("%s after %s", request, command)
                        .isIn(before.get(request), after.get(request)));
      }
      assertThat(map).isEqualTo(routeMap());
    }
  }

  @Test
  void oneChangeAmongManyTakesAFewCommandsAndNoChangeTakesNone() {
    planner.put(IntStream.range(0, 2000).mapToObj(DesiredConfigTest::numbered).toList());
    planner.endpoints("shop/s2000", "192.0.2.7");

    assertThat(ConfigRig.commands(planner.put(List.of(numbered(2000).onlyFrom("198.51.100.0/24")))))
        .map(command -> command.toString().replaceAll("[0-9a-f]{32}", "ID"))
        .containsExactly(
            "add map ranges.map ID/8/C63364 allow",
            "add server b2000/s0 192.0.2.7:80 id 1",
            "enable server b2000/s0",
            "add map routes.map h2000.test/"
                + " policy|b2000|shop/s2000|SERVE|ID|60000|3600000|-|-|-|-|-|-|-|-|-");
    assertThat(planner.put(List.of(numbered(7))).isEmpty()).isTrue();
  }

  @Test
  void aNewEndpointServesBeforeTheOldOneStopsAndADrainingOneCanReturn() {
    planner.endpoints("shop/s0", "192.0.2.7");
    planner.put(List.of(numbered(0)));

    assertThat(planner.endpoints("shop/s0", "192.0.2.8").prerequisites())
        .map(command -> String.join(" ", command.words().subList(0, 3)))
        .containsExactly("add server b0/s1", "enable server b0/s1", "disable server b0/s0");
    assertThat(planner.files().get("haproxy.cfg"))
        .contains("192.0.2.8:80 id 2\n", "192.0.2.7:80 id 1 disabled\n");
    assertThat(planner.endpoints("shop/s0", "192.0.2.7", "192.0.2.8").prerequisites())
        .map(RuntimeCommand::toString)
        .containsExactly("enable server b0/s0");
  }

  @Test
  void aHostThatWaitsForABackendKeepsTheHostsThatOverlapItWaitingToo() {
    UpdateFilter filter =
        new UpdateFilter(new BackendLayout(Map.of(BackendPool.ROUND_ROBIN, 1), Set.of()));
    Function<TestTable, List<String>> passed =
        table ->
            filter.filter(planner.put(List.of(table))).routes().stream()
                .map(command -> command.words().get(3))
                .toList();

    assertThat(passed.apply(TestTable.named("shop/a").prefix("a.test", "/", "web")))
        .containsExactly("a.test/");
    assertThat(passed.apply(TestTable.named("shop/b").prefix("b.shop.test", "/", "other")))
        .isEmpty();
    assertThat(passed.apply(TestTable.named("shop/c").prefix("c.shop.test", "/", "web")))
        .containsExactly("c.shop.test/");
    assertThat(passed.apply(TestTable.named("shop/wide").prefix("*.shop.test", "/", "web")))
        .isEmpty();
    assertThat(passed.apply(TestTable.named("shop/c").prefix("c.shop.test", "/x", "web")))
        .isNotEmpty();
    assertThat(passed.apply(TestTable.named("shop/c"))).isEmpty();
    assertThat(passed.apply(TestTable.named("shop/d").prefix("d.test", "/", "web")))
        .containsExactly("d.test/");
    assertThat(filter.hasPassedAll()).isFalse();
  }

  @Test
  void aBackendReturnsToThePoolOnlyAfterASweepItsServersAndItsRequests() {
    BackendAssignments backends = planner.plan.backends();
    planner.endpoints("shop/s0", "192.0.2.7");
    planner.put(List.of(numbered(0)));
    planner.put(List.of(TestTable.named("shop/t0")));

    assertThat(planner.plan.sweep()).isEmpty();
    planner.plan.markUnused();
    assertThat(planner.plan.sweep())
        .map(RuntimeCommand::toString)
        .containsExactly("disable server b0/s0");
    BackendSlot slot = backends.drainingBackends().get(0);
    assertThat(backends.isEmptied(slot)).isFalse();
    List.copyOf(backends.drainingServers(slot)).forEach(backends::drained);
    assertThat(backends.isEmptied(slot)).isTrue();
    planner.put(List.of(numbered(1)));
    backends.drained(slot);
    planner.put(List.of(numbered(2)));

    assertThat(routeMap())
        .containsEntry("h1.test/", "plain|b1|shop/s1")
        .containsEntry("h2.test/", "plain|b0|shop/s2");
  }

  @ParameterizedTest
  @CsvSource({
    "1024,       8589934592,    412",
    "1073741816, 268435456,     1365",
    "1073741816, 1099511627776, 100000"
  })
  void connectionsFitTheLimitsOnFilesAndMemory(long files, long memory, int connections) {
    PodCapacity machine = PodCapacity.within(80, 443, true, 192, files, memory);

    assertThat(machine.files().connections()).isEqualTo(connections);
    assertThat(machine.threads()).isEqualTo(8);
  }

  private Map<String, String> routeMap() {
    return planner
        .files()
        .get("routes.map")
        .lines()
        .map(line -> line.split(" ", 2))
        .collect(Collectors.toMap(words -> words[0], words -> words[1]));
  }

  /** Looks up as the front end's rules do. */
  private static Map<String, String> answers(Map<String, String> map) {
    Map<String, String> answers = new HashMap<>();
    for (String host : List.of("a.test", "b.test", "c.test", "other")) {
      for (String path : PATHS) {
        String key =
            Host.candidates(host).stream()
                .flatMap(
                    candidate ->
                        map.keySet().stream()
                            .filter((candidate + path + "?")::startsWith)
                            .max(Comparator.comparing(String::length))
                            .stream())
                .findFirst()
                .orElse("!default");
        answers.put(host + path, map.get(key));
      }
    }
    return answers;
  }

  private static TestTable numbered(int i) {
    return TestTable.named("shop/t" + i).prefix("h" + i + ".test", "/", "s" + i);
  }

  private static TestTable randomTable(Random random) {
    TestTable table = TestTable.named("shop/t" + random.nextInt(3));
    for (int rule = random.nextInt(5); rule > 0; rule--) {
      table.route(
          HOSTS.get(random.nextInt(HOSTS.size())),
          SEGMENT_TYPES[random.nextInt(SEGMENT_TYPES.length)],
          PATHS.get(random.nextInt(PATHS.size())),
          TestTable.service("s" + random.nextInt(20), Protocol.HTTP));
    }
    return random.nextBoolean() ? table.onlyFrom("198.51.100." + random.nextInt(4)) : table;
  }
}
