package dev.portico.kube.reconcile;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.Conditions;
import dev.portico.api.StoredNames;
import dev.portico.kube.client.ApiConnection;
import dev.portico.kube.client.ApiFailure;
import dev.portico.kube.client.DaemonThreads;
import dev.portico.kube.client.FailureKind;
import dev.portico.problem.Problem;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.EventBuilder;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectReferenceBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jboss.logging.Logger;

/**
 * Events, sent on a thread of their own so that a throttled one delays nothing else. Callers name
 * every standing problem on every pass. An Event is named after its content, so it is listed once,
 * and is written again only when it is missing or about to expire.
 */
public final class EventRecorder implements AutoCloseable {
  private static final Logger LOG = Logger.getLogger(EventRecorder.class);
  private static final int MAX_WAITING = 10_000;
  private static final int MAX_NAME_PREFIX = 200;

  /** The API server drops an Event after an hour by default. */
  private static final Duration REFRESH = Duration.ofMinutes(30);

  private static final Duration QUIET_PERIOD = Duration.ofMinutes(5);

  private final KubernetesClient client;
  private final Clock clock;
  private final ExecutorService sender =
      new ThreadPoolExecutor(
          1,
          1,
          0,
          TimeUnit.SECONDS,
          new LinkedBlockingQueue<>(MAX_WAITING),
          DaemonThreads.named("events"),
          new ThreadPoolExecutor.DiscardOldestPolicy());

  /** Oldest first. */
  private final Map<String, Instant> recentlySent = new LinkedHashMap<>();

  private boolean failing;

  public EventRecorder(ApiConnection api, Clock clock) {
    this.client = api.client();
    this.clock = clock;
  }

  /** A note is no event. */
  public void warn(HasMetadata object, Problem problem) {
    if (problem.severity() != Problem.Severity.NOTE) {
      post(object, "Warning", problem.reason(), problem.message());
    }
  }

  public void inform(HasMetadata object, String reason, String message) {
    post(object, "Normal", reason, message);
  }

  private synchronized void post(HasMetadata object, String type, String reason, String message) {
    Instant now = clock.instant();
    for (Iterator<Instant> sent = recentlySent.values().iterator();
        sent.hasNext() && sent.next().plus(QUIET_PERIOD).isBefore(now); ) {
      sent.remove();
    }
    Event event = event(object, type, reason, message, Conditions.timestamp(now));
    if (recentlySent.putIfAbsent(event.getMetadata().getName(), now) == null) {
      sender.execute(() -> send(event));
    }
  }

  @Override
  public void close() {
    sender.shutdownNow();
  }

  private void send(Event event) {
    try {
      createOrRefresh(event);
      failing = false;
    } catch (RuntimeException e) {
      // A conflict is a namespace that is going away.
      boolean harmless =
          ApiFailure.is(FailureKind.CONFLICT, e)
              || ApiFailure.is(FailureKind.ALREADY_EXISTS, e)
              || ReconcileErrors.isInterruption(e);
      if (!failing && !harmless) {
        failing = true;
        LOG.warnf(
            "Cannot write Events; problems still show as conditions: %s", ApiFailure.describe(e));
      }
    }
  }

  private void createOrRefresh(Event event) {
    Event earlier = client.resource(event).get();
    if (earlier == null) {
      client.resource(event).create();
    } else if (earlier.getLastTimestamp() == null
        || Instant.parse(earlier.getLastTimestamp()).plus(REFRESH).isBefore(clock.instant())) {
      earlier.setCount(requireNonNullElse(earlier.getCount(), 1) + 1);
      earlier.setLastTimestamp(event.getLastTimestamp());
      client.resource(earlier).update();
    }
  }

  private static Event event(
      HasMetadata object, String type, String reason, String message, String now) {
    ObjectMeta metadata = object.getMetadata();
    String prefix =
        metadata
            .getName()
            .substring(0, Math.min(metadata.getName().length(), MAX_NAME_PREFIX))
            .replaceFirst("[-.]+$", "");
    return new EventBuilder()
        .withNewMetadata()
        .withNamespace(requireNonNullElse(metadata.getNamespace(), "default"))
        .withName(prefix + "." + StoredNames.digest(metadata.getUid() + reason + message, 16))
        .endMetadata()
        .withInvolvedObject(
            new ObjectReferenceBuilder()
                .withApiVersion(object.getApiVersion())
                .withKind(object.getKind())
                .withNamespace(metadata.getNamespace())
                .withName(metadata.getName())
                .withUid(metadata.getUid())
                .build())
        .withType(type)
        .withReason(reason)
        .withMessage(message)
        .withNewSource(StoredNames.MANAGED_BY, null)
        .withFirstTimestamp(now)
        .withLastTimestamp(now)
        .withCount(1)
        .build();
  }
}
