package dev.portico.testing;

import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointBuilder;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;
import java.util.List;
import java.util.Locale;
import java.util.function.BiConsumer;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What one tenant can make many of. Each load's objects are in the order of their creation. */
public enum TenantLoad {
  /** Each with a host of its own. */
  INGRESSES {
    @Override
    Stream<HasMetadata> of(Tenant tenant, int size) {
      return numbered(size, i -> tenant.ingress(i).route(tenant.host(i), "/", SERVICE).build());
    }
  },

  /** In ten Ingresses. */
  HOSTS {
    @Override
    Stream<HasMetadata> of(Tenant tenant, int size) {
      return inTen(tenant, size, (ingress, i) -> ingress.route(tenant.host(i), "/", SERVICE));
    }
  },

  /** Each in an Ingress of its own, and all with one Secret. */
  PATHS_ON_ONE_HOST {
    @Override
    Stream<HasMetadata> of(Tenant tenant, int size) {
      String host = tenant.host(0);
      return Stream.concat(
          Stream.of(TestCertificates.rsa(host).secret(tenant.namespace(), "tls")),
          numbered(
              size,
              i -> tenant.ingress(i).route(host, "/p" + i, SERVICE).tls("tls", host).build()));
    }
  },

  /** Of one Service, in slices of a hundred. Nothing answers there. */
  ENDPOINTS {
    @Override
    Stream<HasMetadata> of(Tenant tenant, int size) {
      return Stream.concat(
          Stream.of(
              tenant.service("large"),
              tenant.ingress(0).route(tenant.host(0), "/", "large").build()),
          numbered(size / SLICE, i -> slice(tenant, i)));
    }
  },

  /** Each in a Secret and an Ingress of its own. They share an RSA key, which is slow to make. */
  CERTIFICATES {
    @Override
    Stream<HasMetadata> of(Tenant tenant, int size) {
      TestCertificates.Issued first = TestCertificates.rsa(tenant.host(0));
      return IntStream.range(0, size)
          .boxed()
          .flatMap(
              i ->
                  Stream.of(
                      first.reissuedFor(tenant.host(i)).secret(tenant.namespace(), "tls-" + i),
                      tenant
                          .ingress(i)
                          .route(tenant.host(i), "/", SERVICE)
                          .tls("tls-" + i, tenant.host(i))
                          .build()));
    }
  },

  /** Each behind a path of its own, in ten Ingresses. */
  SERVICES {
    @Override
    Stream<HasMetadata> of(Tenant tenant, int size) {
      return Stream.concat(
          numbered(size, i -> tenant.service("s" + i)),
          inTen(
              tenant, size, (ingress, i) -> ingress.route(tenant.host(i % 10), "/p" + i, "s" + i)));
    }
  },

  /** Each with 500 paths of 1,024 characters, and 256 source ranges. */
  INGRESSES_AT_THE_LIMITS {
    @Override
    Stream<HasMetadata> of(Tenant tenant, int size) {
      String ranges =
          IntStream.range(0, 256)
              .mapToObj(i -> "198.18." + i + ".0/25")
              .collect(Collectors.joining(","));
      return numbered(
          size,
          i -> {
            TestIngress ingress = tenant.ingress(i).annotated("portico.dev/source-ranges", ranges);
            IntStream.range(1000, 1500)
                .forEach(
                    path -> ingress.route(tenant.host(i), "/" + "p".repeat(1019) + path, SERVICE));
            return ingress.build();
          });
    }
  };

  private static final String SERVICE = "web";
  private static final int SLICE = 100;

  private record Tenant(String namespace, String className) {
    TestIngress ingress(int number) {
      return TestIngress.named(namespace, "site-" + number).ofClass(className);
    }

    String host(int number) {
      return "site-" + number + "." + namespace + ".example.com";
    }

    /** Headless, so that it takes no address and costs the nodes nothing. */
    Service service(String name) {
      Service service = Manifests.service(namespace, name);
      service.getSpec().setClusterIP("None");
      return service;
    }
  }

  abstract Stream<HasMetadata> of(Tenant tenant, int size);

  public List<HasMetadata> objects(String namespace, String className, int size) {
    Tenant tenant = new Tenant(namespace, className);
    return Stream.concat(Stream.of(tenant.service(SERVICE)), of(tenant, size)).toList();
  }

  /** Such as "Paths on one host". */
  public String title() {
    return name().charAt(0) + name().substring(1).toLowerCase(Locale.ROOT).replace('_', ' ');
  }

  private static Stream<HasMetadata> numbered(int count, IntFunction<HasMetadata> object) {
    return IntStream.range(0, count).mapToObj(object);
  }

  private static Stream<HasMetadata> inTen(
      Tenant tenant, int size, BiConsumer<TestIngress, Integer> add) {
    return numbered(
        10,
        number -> {
          TestIngress ingress = tenant.ingress(number);
          IntStream.iterate(number, i -> i < size, i -> i + 10)
              .forEach(i -> add.accept(ingress, i));
          return ingress.build();
        });
  }

  private static EndpointSlice slice(Tenant tenant, int number) {
    EndpointSlice slice =
        Manifests.endpoints(new ObjectKey(tenant.namespace(), "large"), "http", "198.19.0.1", 8080);
    slice.getMetadata().setName("large-" + number);
    slice.setEndpoints(
        IntStream.rangeClosed(1, SLICE)
            .mapToObj(
                i ->
                    new EndpointBuilder()
                        .withAddresses("198.19." + (128 + number) + "." + i)
                        .build())
            .toList());
    return slice;
  }
}
