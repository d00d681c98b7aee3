package dev.portico.api;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.portico.problem.ApiType;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import io.fabric8.generator.annotation.Required;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** What a cloud load balancer has to tell its tables. Only those in trouble are listed. */
@ApiType
public record CloudStatus(
    @JsonPropertyDescription("The annotations that name the cloud resources on each Ingress.")
        Map<String, String> annotations,
    @JsonPropertyDescription("The problems that concern every table.") List<Problem> problems,
    @JsonPropertyDescription("Up to 100 tables that have problems or are not served yet.")
        List<TableReport> tables) {
  public static final CloudStatus NONE = new CloudStatus(Map.of(), List.of(), List.of());
  public static final int MAX_TABLES = 100;

  public static final String URL_MAP = "ingress.kubernetes.io/url-map";
  public static final String REDIRECT_MAP = "ingress.kubernetes.io/redirect-url-map";
  public static final String HTTP_RULE = "ingress.kubernetes.io/forwarding-rule";
  public static final String HTTPS_RULE = "ingress.kubernetes.io/https-forwarding-rule";
  public static final String HTTP_PROXY = "ingress.kubernetes.io/target-proxy";
  public static final String HTTPS_PROXY = "ingress.kubernetes.io/https-target-proxy";
  public static final String CERTIFICATES = "ingress.kubernetes.io/ssl-cert";
  public static final String ADDRESS = "ingress.kubernetes.io/static-ip";
  public static final String INSTANCE_GROUPS = "ingress.gcp.kubernetes.io/instance-groups";

  /** Every key that {@link #annotations} may have. They are ingress-gce's. */
  public static final List<String> ANNOTATION_KEYS =
      List.of(
          URL_MAP,
          REDIRECT_MAP,
          HTTP_RULE,
          HTTPS_RULE,
          HTTP_PROXY,
          HTTPS_PROXY,
          CERTIFICATES,
          ADDRESS,
          INSTANCE_GROUPS);

  public CloudStatus {
    annotations = EmptyDefaults.orEmpty(annotations);
    problems = EmptyDefaults.orEmpty(problems);
    tables = EmptyDefaults.orEmpty(tables);
  }

  @ApiType
  public record TableReport(
      @Required @JsonPropertyDescription("The RouteTable, as namespace/name.") String table,
      @JsonPropertyDescription("True if servedRevision does not hold for it.") boolean unserved,
      @JsonPropertyDescription("The problems that concern it alone.") List<Problem> problems) {
    public TableReport {
      problems = EmptyDefaults.orEmpty(problems);
    }
  }

  /** Whether an Ingress's annotations name Portico's resources, and not ingress-gce's. */
  public static boolean namePorticoResources(Map<String, String> annotations) {
    return Stream.of(URL_MAP, INSTANCE_GROUPS)
        .anyMatch(key -> annotations.getOrDefault(key, "").matches("(.*\")?portico-.*"));
  }

  public boolean holdsBack(ObjectKey table) {
    return about(table).anyMatch(TableReport::unserved);
  }

  public List<Problem> problemsOf(ObjectKey table) {
    return Stream.concat(about(table).flatMap(each -> each.problems().stream()), problems.stream())
        .toList();
  }

  private Stream<TableReport> about(ObjectKey table) {
    String key = table.toString();
    return tables.stream().filter(each -> each.table().equals(key));
  }
}
