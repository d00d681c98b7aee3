package dev.portico.apiservice;

import dev.portico.api.Problem;
import dev.portico.apiservice.plan.Diagnosis;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;

/** What the passes over APIServices have found, for the monitors' status. */
@Singleton
final class Board {
  private final Map<String, Diagnosis> diagnoses = new ConcurrentHashMap<>();
  private final Map<String, Problem> failedWrites = new ConcurrentHashMap<>();
  private final List<Runnable> listeners = new CopyOnWriteArrayList<>();

  /** Returns what ends the subscription. */
  Runnable listen(Runnable listener) {
    listeners.add(listener);
    return () -> listeners.remove(listener);
  }

  Map<String, Diagnosis> diagnoses() {
    return Map.copyOf(diagnoses);
  }

  Optional<Problem> failedWrite(String api) {
    return Optional.ofNullable(failedWrites.get(api));
  }

  void post(String api, Diagnosis diagnosis) {
    Diagnosis before = diagnoses.put(api, diagnosis);
    announceIf(before == null || !before.readsLike(diagnosis));
  }

  void writeFailed(String api, Problem problem) {
    announceIf(!problem.equals(failedWrites.put(api, problem)));
  }

  void writeSucceeded(String api) {
    announceIf(failedWrites.remove(api) != null);
  }

  void forget(String api) {
    announceIf(diagnoses.remove(api) != null);
    writeSucceeded(api);
  }

  void forgetAll() {
    diagnoses.clear();
    failedWrites.clear();
  }

  private void announceIf(boolean changed) {
    if (changed) {
      listeners.forEach(Runnable::run);
    }
  }
}
