package dev.portico.ingress.translate;

import dev.portico.api.Field;
import dev.portico.api.ObjectKey;
import dev.portico.api.Problem;
import dev.portico.api.RouteTableSpec;
import dev.portico.routing.Slot;
import dev.portico.tls.TlsKeyPair;
import java.util.List;
import java.util.Map;

/**
 * What an Ingress asks for.
 *
 * @param keyPairs what to serve for each Secret
 * @param origins the field that asked for each slot, for problems that are found later
 */
public record Translation(
    RouteTableSpec spec,
    Map<ObjectKey, TlsKeyPair> keyPairs,
    List<Problem> problems,
    Map<Slot, Field> origins) {}
