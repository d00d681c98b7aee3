package dev.portico.operator.apiservice;

import dev.portico.operator.apiservice.diagnosis.ApiServiceDiagnosis;
import dev.portico.problem.Problem;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;

/** What the passes over APIServices have found, for the monitors' status. */
@Singleton
final class DiagnosisStore {
  private final Map<String, ApiServiceDiagnosis> diagnoses = new ConcurrentHashMap<>();
  private final Map<String, Problem> failedWrites = new ConcurrentHashMap<>();
  private final List<Runnable> listeners = new CopyOnWriteArrayList<>();

  /** Returns what ends the subscription. */
  Runnable listen(Runnable listener) {
    listeners.add(listener);
    return () -> listeners.remove(listener);
  }

  Map<String, ApiServiceDiagnosis> diagnoses() {
    return Map.copyOf(diagnoses);
  }

  Optional<Problem> failedWrite(String api) {
    return Optional.ofNullable(failedWrites.get(api));
  }

  void put(String api, ApiServiceDiagnosis diagnosis) {
    ApiServiceDiagnosis before = diagnoses.put(api, diagnosis);
    notifyIf(before == null || !before.readsLike(diagnosis));
  }

  void writeFailed(String api, Problem problem) {
    notifyIf(!problem.equals(failedWrites.put(api, problem)));
  }

  void writeSucceeded(String api) {
    notifyIf(failedWrites.remove(api) != null);
  }

  void forget(String api) {
    notifyIf(diagnoses.remove(api) != null);
    writeSucceeded(api);
  }

  void forgetAll() {
    diagnoses.clear();
    failedWrites.clear();
  }

  private void notifyIf(boolean changed) {
    if (changed) {
      listeners.forEach(Runnable::run);
    }
  }
}
