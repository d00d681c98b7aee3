package dev.portico.operator.ingress.translate;

import dev.portico.api.RouteTableSpec;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.routing.RouteKey;
import dev.portico.tls.TlsKeyPair;
import java.util.List;
import java.util.Map;

/**
 * What an Ingress asks for.
 *
 * @param keyPairs what to serve for each Secret
 * @param origins the field that asked for each key, for problems that are found later
 */
public record IngressTranslation(
    RouteTableSpec spec,
    Map<ObjectKey, TlsKeyPair> keyPairs,
    List<Problem> problems,
    Map<RouteKey, ObjectField> origins) {}
