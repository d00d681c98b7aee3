package dev.portico.operator.apiservice.diagnosis;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonStreamContext;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.async.ByteArrayFeeder;
import dev.portico.problem.ObjectField;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Optional;

/** Checks a discovery document as it arrives. A metrics adapter's runs to megabytes. */
public final class DiscoveryDocument {
  private static final int MAX_MEBIBYTES = 16;
  private static final String NOT_JSON = "is not a JSON object";

  private final String groupVersion;
  private final JsonParser parser;
  private Optional<String> fault = Optional.empty();
  private long size;
  private boolean recognised;
  private boolean complete;

  public DiscoveryDocument(String groupVersion) {
    this.groupVersion = groupVersion;
    try {
      parser =
          JsonFactory.builder()
              .disable(JsonFactory.Feature.INTERN_FIELD_NAMES)
              .build()
              .createNonBlockingByteArrayParser();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Takes the next part, and returns the fault, as in "is not JSON", as soon as one shows. */
  public Optional<String> read(byte[] part) {
    size += part.length;
    if (fault.isEmpty()) {
      fault =
          size > MAX_MEBIBYTES << 20
              ? Optional.of("is larger than " + MAX_MEBIBYTES + " MiB")
              : parse(part);
    }
    return fault;
  }

  /** The fault of the whole document, if it has one. */
  public Optional<String> end() {
    if (fault.isPresent()) {
      return fault;
    }
    if (!complete) {
      return Optional.of(size == 0 ? "is empty" : "is cut short");
    }
    return recognised ? Optional.empty() : Optional.of("is not an APIResourceList");
  }

  private Optional<String> parse(byte[] part) {
    try {
      ((ByteArrayFeeder) parser.getNonBlockingInputFeeder()).feedInput(part, 0, part.length);
      for (JsonToken token = parser.nextToken();
          token != null && token != JsonToken.NOT_AVAILABLE;
          token = parser.nextToken()) {
        Optional<String> found = check(token);
        if (found.isPresent()) {
          return found;
        }
      }
      return Optional.empty();
    } catch (IOException e) {
      return Optional.of(NOT_JSON);
    }
  }

  private Optional<String> check(JsonToken token) throws IOException {
    JsonStreamContext context = parser.getParsingContext();
    JsonStreamContext holder = token.isStructStart() ? context.getParent() : context;
    if (holder.inRoot()) {
      boolean fits =
          !complete && (token == JsonToken.START_OBJECT || token == JsonToken.END_OBJECT);
      complete = token == JsonToken.END_OBJECT;
      return fits ? Optional.empty() : Optional.of(NOT_JSON);
    }
    boolean topLevelValue =
        holder.getParent().inRoot() && (token.isScalarValue() || token.isStructStart());
    return topLevelValue ? checkField(holder.getCurrentName(), token) : Optional.empty();
  }

  private Optional<String> checkField(String field, JsonToken token) throws IOException {
    String text = parser.getText();
    recognised |= field.equals("kind") || field.equals("resources");
    if (field.equals("kind") && !text.equals("APIResourceList")) {
      return Optional.of("is a " + ObjectField.quote(text) + ", not an APIResourceList");
    }
    if (field.equals("groupVersion") && !text.equals(groupVersion)) {
      return Optional.of("describes " + ObjectField.quote(text) + ", not " + groupVersion);
    }
    boolean list = token == JsonToken.START_ARRAY || token == JsonToken.VALUE_NULL;
    return field.equals("resources") && !list
        ? Optional.of("has no list in resources")
        : Optional.empty();
  }
}
