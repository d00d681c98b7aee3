package dev.portico.operator.ingress.gke;

import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.problem.Parsed;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads an annotation that holds a JSON object. */
final class JsonAnnotation {
  private static final int MAX_LENGTH = 8192;

  // A duplicate key would be dropped silently, and it might be the one that restricts access.
  private static final ObjectMapper JSON =
      JsonMapper.builder().enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION).build();

  private JsonAnnotation() {}

  static Parsed<ObjectNode> parse(String text) {
    if (text.length() > MAX_LENGTH) {
      return new Parsed.Invalid<>("is longer than " + MAX_LENGTH + " characters");
    }
    try (JsonParser parser = JSON.createParser(text)) {
      JsonNode value = JSON.readTree(parser);
      if (parser.nextToken() != null) {
        return brokenAt(parser.currentTokenLocation());
      }
      return value instanceof ObjectNode object
          ? new Parsed.Valid<>(object)
          : new Parsed.Invalid<>("is not a JSON object");
    } catch (JsonProcessingException e) {
      return brokenAt(e.getLocation());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static Optional<String> text(HasMetadata object, String key) {
    return Optional.ofNullable(object.getMetadata().getAnnotations().get(key));
  }

  private static Parsed<ObjectNode> brokenAt(@Nullable JsonLocation place) {
    return new Parsed.Invalid<>(
        "is not valid JSON"
            + (place == null
                ? ""
                : " at line " + place.getLineNr() + ", column " + place.getColumnNr()));
  }
}
