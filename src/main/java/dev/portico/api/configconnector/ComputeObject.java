package dev.portico.api.configconnector;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.annotation.JsonDeserialize;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import org.jspecify.annotations.Nullable;

/**
 * A Config Connector object. Its spec stays a JSON tree: an empty list, a false and a zero each
 * reset a cloud value that an omitted field would keep, and a tree drops none of them.
 */
@JsonDeserialize(using = JsonDeserializer.None.class)
@JsonIgnoreProperties(ignoreUnknown = true)
@JsonInclude(JsonInclude.Include.NON_NULL)
public abstract class ComputeObject implements HasMetadata, Namespaced {
  public static final String PROJECT = "cnrm.cloud.google.com/project-id";
  public static final String DELETION_POLICY = "cnrm.cloud.google.com/deletion-policy";
  public static final String STATE_INTO_SPEC = "cnrm.cloud.google.com/state-into-spec";
  public static final String ABANDON = "abandon";
  public static final String DELETE = "delete";

  private ObjectMeta metadata = new ObjectMeta();
  private ObjectNode spec = JsonNodeFactory.instance.objectNode();
  private @Nullable JsonNode status;

  @Override
  public ObjectMeta getMetadata() {
    return metadata;
  }

  @Override
  public void setMetadata(ObjectMeta metadata) {
    this.metadata = metadata;
  }

  @Override
  public void setApiVersion(String version) {
    // The class decides it.
  }

  public ObjectNode getSpec() {
    return spec;
  }

  public void setSpec(ObjectNode spec) {
    this.spec = spec;
  }

  public @Nullable JsonNode getStatus() {
    return status;
  }

  public void setStatus(@Nullable JsonNode status) {
    this.status = status;
  }
}
