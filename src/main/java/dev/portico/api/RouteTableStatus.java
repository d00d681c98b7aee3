package dev.portico.api;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.portico.problem.ApiType;
import dev.portico.problem.Problem;
import io.fabric8.generator.annotation.Required;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.stream.Collectors;

@ApiType
@JsonClassDescription("What is being served, and why the rest is not.")
public record RouteTableStatus(
    @JsonPropertyDescription(
            "The hosts of spec.claims, by load balancer. There are two entries while the table"
                + " moves between load balancers.")
        List<Claim> claims,
    @JsonPropertyDescription("Everything that needs attention, errors first.")
        List<Problem> problems,
    @JsonPropertyDescription(
            "Accepted, BackendsResolved, CertificatesValid, SettingsApplied, Programmed and Ready.")
        List<StatusCondition> conditions) {
  public static final String PROGRAMMED = "Programmed";
  public static final RouteTableStatus EMPTY =
      new RouteTableStatus(List.of(), List.of(), List.of());

  public RouteTableStatus {
    claims = EmptyDefaults.orEmpty(claims);
    problems = EmptyDefaults.orEmpty(problems);
    conditions = EmptyDefaults.orEmpty(conditions);
  }

  @ApiType
  public record Claim(
      @Required @JsonPropertyDescription("The LoadBalancer's name.") String loadBalancer,
      @JsonPropertyDescription("The hosts held on it.") List<String> hosts) {
    public Claim {
      hosts = EmptyDefaults.orEmpty(hosts);
    }

    /** Keeps the order. */
    public static List<Claim> of(List<HostClaim> claims) {
      return claims.stream()
          .collect(
              Collectors.groupingBy(
                  HostClaim::loadBalancer,
                  LinkedHashMap::new,
                  Collectors.mapping(HostClaim::host, Collectors.toList())))
          .entrySet()
          .stream()
          .map(entry -> new Claim(entry.getKey(), entry.getValue()))
          .toList();
    }

    static List<String> hostsOn(List<Claim> claims, String loadBalancer) {
      return claims.stream()
          .filter(claim -> claim.loadBalancer().equals(loadBalancer))
          .flatMap(claim -> claim.hosts().stream())
          .toList();
    }
  }

  public List<String> hostsOn(String loadBalancer) {
    return Claim.hostsOn(claims, loadBalancer);
  }
}
