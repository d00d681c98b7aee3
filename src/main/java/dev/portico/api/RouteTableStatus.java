package dev.portico.api;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Required;
import java.util.List;

@ApiType
@JsonClassDescription("What is being served, and why the rest is not.")
public record RouteTableStatus(
    @JsonPropertyDescription(
            "The hosts that the table holds. Only these are served. There are two claims while it"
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
    claims = Absent.orEmpty(claims);
    problems = Absent.orEmpty(problems);
    conditions = Absent.orEmpty(conditions);
  }

  @ApiType
  public record Claim(
      @Required @JsonPropertyDescription("The LoadBalancer's name.") String loadBalancer,
      @JsonPropertyDescription("The hosts held on it.") List<String> hosts) {
    public Claim {
      hosts = Absent.orEmpty(hosts);
    }
  }

  public List<String> hostsOn(String loadBalancer) {
    return claims.stream()
        .filter(claim -> claim.loadBalancer().equals(loadBalancer))
        .flatMap(claim -> claim.hosts().stream())
        .toList();
  }
}
