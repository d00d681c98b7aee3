package dev.portico.dataplane.haproxy;

import dev.portico.api.ObjectKey;
import dev.portico.dataplane.haproxy.plan.Changes;
import dev.portico.dataplane.haproxy.plan.Command;
import dev.portico.dataplane.haproxy.plan.ConfigFile;
import dev.portico.dataplane.haproxy.plan.KeyRing;
import dev.portico.dataplane.haproxy.plan.Machine;
import dev.portico.dataplane.haproxy.plan.PemBundle;
import dev.portico.dataplane.haproxy.plan.Plan;
import dev.portico.dataplane.haproxy.plan.Verdict;
import dev.portico.routing.Member;
import dev.portico.testing.TestCertificates;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A plan without HAProxy, which takes every key pair. */
final class Planner {
  static final Machine MACHINE = new Machine(8080, 8443, true, 2, 1000, 8);
  static final TestCertificates.Issued PAIR = TestCertificates.ec("any.test");

  final FakeSources sources = new FakeSources();
  final Plan plan =
      new Plan(
          sources,
          new KeyRing(sources, pair -> new Verdict.Accepted(), List.of()),
          PemBundle.parse("self-signed", PAIR.certificatePem(), PAIR.keyPem())
              .ifValid()
              .orElseThrow(),
          MACHINE.minBackends());

  Planner(Settings settings) {
    plan.update(new Changes(Optional.of(settings.build()), Map.of(), Set.of(), Set.of(), Set.of()));
    plan.backends().reloaded(plan.backends().wantedLayout());
  }

  Plan.Steps put(List<Table> tables) {
    Map<ObjectKey, Optional<Member>> members = new HashMap<>();
    tables.forEach(table -> members.put(table.key, Optional.of(table.member())));
    return plan.update(new Changes(Optional.empty(), members, Set.of(), Set.of(), Set.of()));
  }

  Plan.Steps endpoints(String service, String... addresses) {
    ObjectKey key = ObjectKey.parse(service);
    sources.services.put(
        key,
        Stream.of(addresses)
            .map(address -> FakeSources.endpoint(address, 80))
            .collect(Collectors.toSet()));
    return plan.update(new Changes(Optional.empty(), Map.of(), Set.of(key), Set.of(), Set.of()));
  }

  Map<String, String> files() {
    return plan.snapshot(
            new ConfigFile(MACHINE, plan.frontEnd(), plan.backends().wantedLayout(), true))
        .files();
  }

  static List<Command> commands(Plan.Steps steps) {
    return Stream.of(
            steps.groundwork(),
            steps.certificates().additions(),
            steps.routes(),
            steps.certificates().unloads())
        .flatMap(List::stream)
        .toList();
  }
}
