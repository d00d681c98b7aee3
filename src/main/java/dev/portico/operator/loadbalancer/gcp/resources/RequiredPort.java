package dev.portico.operator.loadbalancer.gcp.resources;

import dev.portico.api.BackendSettings;
import dev.portico.api.GcpSettings;
import dev.portico.problem.ObjectKey;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A port that a backend needs of a shared object: open in the firewall, or named on the instance
 * groups. Health checks record them, since those are the first objects to come and the last to go.
 */
public record RequiredPort(ObjectKey scope, int port) {
  private static final Pattern FORM = Pattern.compile("([-.a-z0-9]+):(\\d{1,5})");

  public static List<RequiredPort> recordedOn(ObservedObject check) {
    return StateAnnotations.words(check.annotation(StateAnnotations.NEEDS)).stream()
        .map(FORM::matcher)
        .filter(Matcher::matches)
        .map(
            word ->
                new RequiredPort(
                    ObjectKey.of(check.object()).sibling(word.group(1)),
                    Integer.parseInt(word.group(2))))
        .toList();
  }

  /** The ports that the firewall must open. */
  public static Stream<Integer> openPorts(BackendSettings backend) {
    return Stream.of(
            Stream.ofNullable(backend.cloud()).flatMap(cloud -> cloud.targetPorts().stream()),
            Stream.ofNullable(backend.healthCheck())
                .flatMap(check -> Stream.ofNullable(check.request().port())),
            nodePort(backend))
        .flatMap(ports -> ports)
        .distinct()
        .sorted();
  }

  public static Stream<Integer> nodePort(BackendSettings backend) {
    return Stream.ofNullable(backend.cloud()).flatMap(cloud -> Stream.ofNullable(cloud.nodePort()));
  }

  static String annotation(
      GcpSettings settings, String loadBalancerClass, BackendSettings backend) {
    return Stream.concat(
            openPorts(backend)
                .map(
                    port ->
                        CloudScope.ofFirewall(settings, loadBalancerClass).owner() + ":" + port),
            nodePort(backend)
                .map(port -> CloudScope.ofInstanceGroups(settings).owner() + ":" + port))
        .collect(Collectors.joining(" "));
  }
}
