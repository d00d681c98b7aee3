package dev.portico.bench;

import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.List;
import java.util.Map;

/** Routes that use one feature, in each contender's terms, and the proof that it is at work. */
interface MeasuredFeature {
  String NGINX = "nginx.ingress.kubernetes.io/";

  /** The Ingresses of that class, after whatever else they need but the sites' Services. */
  List<HasMetadata> objects(String className);

  /** Route N leads to the Service of site N. */
  List<FileTraefik.Route> traefikRoutes();

  List<Wrk.Target> targets();

  default Map<String, String> headers() {
    return Map.of();
  }

  default boolean overTls() {
    return false;
  }

  /** Throws unless the contender does the whole work. */
  void check(Entrance entrance);

  /** One run of the load. */
  default Wrk.Run run(Wrk wrk, Entrance entrance) {
    return wrk.run(entrance.url(targets().get(0).host()));
  }
}
