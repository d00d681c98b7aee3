package dev.portico.proxy;

import dev.portico.problem.ObjectKey;
import dev.portico.proxy.config.ChangeBatch;
import dev.portico.proxy.config.ConfigFile;
import dev.portico.proxy.config.DesiredConfig;
import dev.portico.proxy.config.FileBudget;
import dev.portico.proxy.config.KeyPairStore;
import dev.portico.proxy.config.PemBundle;
import dev.portico.proxy.config.PemCheck;
import dev.portico.proxy.config.PodCapacity;
import dev.portico.proxy.config.RuntimeCommand;
import dev.portico.proxy.config.TlsFiles;
import dev.portico.routing.ParsedRouteTable;
import dev.portico.testing.TestCertificates;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A plan without HAProxy, which takes every key pair. */
final class ConfigRig {
  static final PodCapacity MACHINE =
      new PodCapacity(8080, 8443, true, 2, FileBudget.of(4096, 1000), 8, Long.MAX_VALUE);
  static final TestCertificates.Issued PAIR = TestCertificates.ec("any.test");

  final FakeSources sources = new FakeSources();
  final DesiredConfig plan =
      new DesiredConfig(
          sources,
          new KeyPairStore(sources, pair -> new PemCheck.Accepted(), List.of()),
          new TlsFiles((file, pem) -> new PemCheck.Accepted()),
          PemBundle.parse("self-signed", PAIR.certificatePem(), PAIR.keyPem())
              .ifValid()
              .orElseThrow(),
          MACHINE.minBackends());

  ConfigRig(TestSettings settings) {
    plan.update(
        new ChangeBatch(Optional.of(settings.build()), Map.of(), Set.of(), Set.of(), Set.of()));
    plan.backends().reloaded(plan.backends().wantedLayout());
  }

  DesiredConfig.Steps put(List<TestTable> tables) {
    Map<ObjectKey, Optional<ParsedRouteTable>> members = new HashMap<>();
    tables.forEach(table -> members.put(table.key, Optional.of(table.member())));
    return plan.update(new ChangeBatch(Optional.empty(), members, Set.of(), Set.of(), Set.of()));
  }

  DesiredConfig.Steps endpoints(String service, String... addresses) {
    ObjectKey key = ObjectKey.parse(service);
    sources.services.put(
        key,
        Stream.of(addresses)
            .map(address -> FakeSources.endpoint(address, 80))
            .collect(Collectors.toSet()));
    return plan.update(
        new ChangeBatch(Optional.empty(), Map.of(), Set.of(key), Set.of(), Set.of()));
  }

  Map<String, String> files() {
    return plan.snapshot(
            new ConfigFile(MACHINE, plan.frontend(), plan.backends().wantedLayout(), true))
        .files();
  }

  static List<RuntimeCommand> commands(DesiredConfig.Steps steps) {
    return Stream.of(
            steps.prerequisites(),
            steps.certificates().additions(),
            steps.routes(),
            steps.certificates().unloads())
        .flatMap(List::stream)
        .toList();
  }
}
