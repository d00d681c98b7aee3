package dev.portico.kube.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.BeanDescription;
import com.fasterxml.jackson.databind.DeserializationConfig;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.module.SimpleDeserializers;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import io.fabric8.kubernetes.api.model.NFSVolumeSource;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSpec;
import java.io.IOException;
import java.util.HashSet;
import java.util.Set;
import org.junit.jupiter.api.Test;

class LazyModelsTest {
  private static final String POD =
      """
      metadata: {name: web, labels: {app: web}, annotations: null}
      spec:
        fromALaterVersion: {a: [1]}
        volumes: [{name: data, emptyDir: {sizeLimit: 1Gi}}, null]
        containers:
          - name: web
            readinessProbe: {httpGet: {port: http}}
            livenessProbe: {tcpSocket: {port: 8080}}
            resources: {limits: {cpu: 100m}}
      """;

  private final ObjectMapper lazy = new YAMLMapper().registerModule(LazyModels.module());

  @Test
  void readsWhatJacksonAloneReads() throws IOException {
    assertThat(lazy.readValue(POD, Pod.class))
        .isEqualTo(new YAMLMapper().readValue(POD, Pod.class));
  }

  @Test
  void aWrongValueIsRefusedWithItsPath() {
    assertThatThrownBy(() -> lazy.readValue("spec: {containers: [{ports: 80}]}", Pod.class))
        .isInstanceOf(JsonMappingException.class)
        .hasMessageContaining("[\"containers\"]", "[\"ports\"]");
  }

  @Test
  void whatAnAbsentFieldCouldHoldIsNotStudied() throws IOException {
    Set<Class<?>> studied = new HashSet<>();
    SimpleModule spy = new SimpleModule();
    spy.setDeserializers(
        new SimpleDeserializers() {
          @Override
          public JsonDeserializer<?> findBeanDeserializer(
              JavaType type, DeserializationConfig config, BeanDescription bean) {
            studied.add(type.getRawClass());
            return null;
          }
        });

    lazy.registerModule(spy).readValue("metadata: {name: web}", Pod.class);

    assertThat(studied).contains(PodSpec.class).doesNotContain(NFSVolumeSource.class);
  }
}
