package dev.portico.kube.client;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.BeanDescription;
import com.fasterxml.jackson.databind.DeserializationConfig;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.Module;
import com.fasterxml.jackson.databind.deser.BeanDeserializerFactory;
import com.fasterxml.jackson.databind.deser.ResolvableDeserializer;
import com.fasterxml.jackson.databind.module.SimpleDeserializers;
import com.fasterxml.jackson.databind.module.SimpleModule;
import io.fabric8.kubernetes.api.model.KubernetesResource;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Introspects each of Kubernetes' model classes only when a value of it is read. Jackson would
 * introspect all that an object could hold, which for one Pod takes longer than the rest of a
 * command.
 */
public final class LazyModels extends SimpleDeserializers {
  private static final long serialVersionUID = 1;

  private LazyModels() {}

  public static Module module() {
    SimpleModule module = new SimpleModule();
    module.setDeserializers(new LazyModels());
    return module;
  }

  @Override
  public @Nullable JsonDeserializer<?> findBeanDeserializer(
      JavaType type, DeserializationConfig config, BeanDescription bean) {
    String models = KubernetesResource.class.getPackageName();
    return type.isConcrete() && type.getRawClass().getName().startsWith(models)
        ? new OnFirstUse(bean)
        : null;
  }

  private static final class OnFirstUse extends JsonDeserializer<Object> {
    private final BeanDescription bean;
    private @Nullable JsonDeserializer<?> built;

    OnFirstUse(BeanDescription bean) {
      this.bean = bean;
    }

    @Override
    public Object deserialize(JsonParser parser, DeserializationContext context)
        throws IOException {
      return built(context).deserialize(parser, context);
    }

    @Override
    public boolean isCachable() {
      return true;
    }

    private synchronized JsonDeserializer<?> built(DeserializationContext context)
        throws JsonMappingException {
      if (built == null) {
        JsonDeserializer<?> plain =
            BeanDeserializerFactory.instance.createBeanDeserializer(context, bean.getType(), bean);
        if (plain instanceof ResolvableDeserializer fields) {
          fields.resolve(context);
        }
        built = plain;
      }
      return built;
    }
  }
}
