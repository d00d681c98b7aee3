package dev.portico.balancer.gcp.plan;

import dev.portico.api.BackendSettings;
import dev.portico.api.CloudBackend;
import dev.portico.api.GcpSettings;
import dev.portico.api.ObjectKey;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A port that a backend needs of a shared object: open in the firewall, or named on the instance
 * groups. Health checks record them, since those are the first objects to come and the last to go.
 */
public record Need(ObjectKey site, int port) {
  private static final Pattern FORM = Pattern.compile("([-.a-z0-9]+):(\\d{1,5})");

  public static List<Need> recordedOn(Found check) {
    return Notes.words(check.note(Notes.NEEDS)).stream()
        .map(FORM::matcher)
        .filter(Matcher::matches)
        .map(
            word ->
                new Need(
                    ObjectKey.of(check.object()).sibling(word.group(1)),
                    Integer.parseInt(word.group(2))))
        .toList();
  }

  static String note(
      GcpSettings settings, String loadBalancerClass, BackendSettings backend, CloudBackend cloud) {
    Set<Integer> open = new TreeSet<>(cloud.targetPorts());
    Optional.ofNullable(backend.healthCheck())
        .map(check -> check.request().port())
        .ifPresent(open::add);
    Optional<Integer> nodePort = Optional.ofNullable(cloud.nodePort());
    nodePort.ifPresent(open::add);
    return Stream.concat(
            open.stream()
                .map(port -> Site.ofFirewall(settings, loadBalancerClass).owner() + ":" + port),
            nodePort.stream().map(port -> Site.ofInstanceGroups(settings).owner() + ":" + port))
        .collect(Collectors.joining(" "));
  }
}
