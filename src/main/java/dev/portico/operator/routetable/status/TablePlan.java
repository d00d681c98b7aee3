package dev.portico.operator.routetable.status;

import dev.portico.api.RouteTable;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.tls.TlsKeyPair;
import java.util.List;
import java.util.Map;

/**
 * What one pass has decided for a table, whatever it was made from.
 *
 * @param table not yet stored
 * @param keyPairs what to serve for each Secret
 * @param hosts what it claims on its first load balancer
 */
public record TablePlan(
    RouteTable table,
    Map<ObjectKey, TlsKeyPair> keyPairs,
    List<String> hosts,
    List<Problem> problems) {}
