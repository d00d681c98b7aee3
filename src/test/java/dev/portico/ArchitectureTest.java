package dev.portico;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.utils.HttpClientUtils;
import java.nio.file.Files;
import java.time.Clock;
import java.time.Instant;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final JavaClasses SOURCE = new ClassFileImporter().importPath("target/classes");
  private static final String[] PURE = {
    "dev.portico.api..",
    "dev.portico.problem..",
    "dev.portico.net..",
    "dev.portico.tls..",
    "dev.portico.routing..",
    "dev.portico.pool..",
    "..operator.ingress.translate..",
    "..operator.ingress.annotations..",
    "..operator.ingress.gke..",
    "..operator.ingress.nginx..",
    "..operator.routetable.status..",
    "..operator.loadbalancer.classes..",
    "..operator.loadbalancer.gcp.resources..",
    "..operator.addresspool.allocation..",
    "..operator.addresspool.announcement.status..",
    "..operator.nodeagent.rollout..",
    "..operator.apiservice.diagnosis..",
    "..proxy.config..",
    "..agent.services..",
    "..agent.iptables.rules..",
    "..agent.layer2.election..",
  };

  @Test
  void theTopLevelIsFourProgramsAndWhatTheyShare() {
    layeredArchitecture()
        .consideringOnlyDependenciesInLayers()
        .ensureAllClassesAreContainedInArchitecture()
        .layer("cli")
        .definedBy("dev.portico.cli..")
        .layer("operator")
        .definedBy("dev.portico.operator..")
        .layer("proxy")
        .definedBy("dev.portico.proxy..")
        .layer("agent")
        .definedBy("dev.portico.agent..")
        .layer("shared")
        .definedBy(
            Stream.of("api", "problem", "net", "tls", "routing", "pool", "kube")
                .map(name -> "dev.portico." + name + "..")
                .toArray(String[]::new))
        .whereLayer("cli")
        .mayNotBeAccessedByAnyLayer()
        .whereLayer("operator")
        .mayOnlyBeAccessedByLayers("cli")
        .whereLayer("proxy")
        .mayOnlyBeAccessedByLayers("cli")
        .whereLayer("agent")
        .mayOnlyBeAccessedByLayers("cli")
        .check(SOURCE);
  }

  @Test
  void noTwoTopLevelClassesShareAName() {
    assertThat(
            new ClassFileImporter()
                .importPaths("target/classes", "target/test-classes").stream()
                    .filter(JavaClass::isTopLevelClass)
                    .map(JavaClass::getSimpleName)
                    .filter(name -> !name.equals("package-info")))
        .contains("Main", "ArchitectureTest")
        .doesNotHaveDuplicates();
  }

  /** A misspelt pattern would exempt its package from the rule for pure code. */
  @Test
  void everyPurePackageExists() {
    assertThat(PURE).allMatch(pattern -> SOURCE.stream().anyMatch(resideInAPackage(pattern)));
  }

  @Test
  void packagesHaveNoCycles() {
    slices().matching("dev.portico.(*)..").should().beFreeOfCycles().check(SOURCE);
    slices().matching("dev.portico.(**)").should().beFreeOfCycles().check(SOURCE);
  }

  @Test
  void purePackagesTouchNeitherTheClusterNorTheMachine() {
    noClasses()
        .that()
        .resideInAnyPackage(PURE)
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            "dev.portico.kube..",
            "io.javaoperatorsdk..",
            "io.quarkus..",
            "io.vertx..",
            "org.jboss.logging..")
        .orShould()
        .dependOnClassesThat()
        .belongToAnyOf(KubernetesClient.class, Files.class, Clock.class, ProcessBuilder.class)
        .orShould()
        .callMethod(Instant.class, "now")
        .check(SOURCE);
  }

  @Test
  void theProxyAndTheAgentKnowNothingOfIngresses() {
    noClasses()
        .that()
        .resideInAnyPackage("dev.portico.proxy..", "dev.portico.agent..")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("..networking.v1..")
        .check(SOURCE);
  }

  @Test
  void onlyTheRetryLayerMakesAClient() {
    noClasses()
        .that()
        .resideOutsideOfPackage("dev.portico.kube.client")
        .should()
        .dependOnClassesThat()
        .belongToAnyOf(KubernetesClientBuilder.class, HttpClientUtils.class)
        .check(SOURCE);
  }

  @Test
  void routeTablesAndProvidersKnowNothingOfIngresses() {
    noClasses()
        .that()
        .resideInAnyPackage("..operator.routetable..", "..operator.loadbalancer..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            "..operator.ingress", "..ingress.translate..", "..ingress.annotations..")
        .check(SOURCE);
  }
}
