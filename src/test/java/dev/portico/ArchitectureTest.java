package dev.portico;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.utils.HttpClientUtils;
import java.nio.file.Files;
import java.time.Clock;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final JavaClasses SOURCE = new ClassFileImporter().importPath("target/classes");
  private static final String[] PURE = {
    "dev.portico.api..",
    "dev.portico.routing..",
    "dev.portico.tls..",
    "dev.portico.gke..",
    "..translate..",
    "..plan.."
  };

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
  void theDataPlaneKnowsNothingOfIngresses() {
    noClasses()
        .that()
        .resideInAPackage("dev.portico.dataplane..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("dev.portico.ingress..", "dev.portico.balancer..", "..networking.v1..")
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
}
