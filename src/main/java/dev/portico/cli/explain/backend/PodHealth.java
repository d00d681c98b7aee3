package dev.portico.cli.explain.backend;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.core.Pods;
import dev.portico.cli.report.ChainLink;
import dev.portico.cli.report.Wording;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.ContainerState;
import io.fabric8.kubernetes.api.model.ContainerStateTerminated;
import io.fabric8.kubernetes.api.model.ContainerStateWaiting;
import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.HTTPGetAction;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodStatus;
import io.fabric8.kubernetes.api.model.Probe;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Why a pod is not ready. */
public final class PodHealth {
  static final String LINK = "pods";

  /** A container that died this recently, and is not ready again, is taken to be crashing. */
  private static final Duration RECENT = Duration.ofMinutes(2);

  private PodHealth() {}

  /** Empty for a ready pod. */
  public static Optional<ChainLink> fault(Pod pod, Instant now) {
    PodStatus status = requireNonNullElse(pod.getStatus(), new PodStatus());
    if (Pods.isReady(status)) {
      return Optional.empty();
    }
    return Pods.unschedulable(status)
        .map(
            unscheduled ->
                broken(
                    pod,
                    "PodUnschedulable",
                    "fits on no node: " + Wording.clause(unscheduled.getMessage()),
                    "Change its requests, selectors or tolerations, or add a node."))
        .or(
            () ->
                Stream.concat(
                        status.getInitContainerStatuses().stream(),
                        status.getContainerStatuses().stream())
                    .flatMap(container -> ofContainer(pod, container, now).stream())
                    .findFirst())
        .or(() -> failingProbe(pod, status))
        .or(() -> Optional.of(notReady(pod, status)));
  }

  private static ChainLink notReady(Pod pod, PodStatus status) {
    String state = "is " + requireNonNullElse(status.getPhase(), "Pending") + " and not ready";
    return broken(
        pod,
        "PodNotReady",
        state,
        "If it lasts, read " + Wording.kubectl("describe pod", pod) + ".");
  }

  private static Optional<ChainLink> ofContainer(Pod pod, ContainerStatus container, Instant now) {
    Optional<ContainerStateWaiting> waiting =
        Optional.ofNullable(container.getState()).map(ContainerState::getWaiting);
    String reason = waiting.map(ContainerStateWaiting::getReason).orElse("");
    if (Pods.isPullFailure(reason)) {
      return Optional.of(
          broken(
              pod,
              "ImagePullFailing",
              "cannot pull the image " + container.getImage(),
              "Correct the image's name, or the pod's imagePullSecrets."));
    }
    boolean backingOff = reason.equals("CrashLoopBackOff");
    Optional<ContainerStateTerminated> termination =
        Stream.of(container.getState(), container.getLastState())
            .flatMap(state -> Stream.ofNullable(state == null ? null : state.getTerminated()))
            .findFirst()
            .filter(ended -> backingOff || isRecent(ended, now))
            .filter(unused -> !Boolean.TRUE.equals(container.getReady()));
    if (backingOff
        || termination
            .filter(ended -> ended.getExitCode() != 0 || container.getRestartCount() > 0)
            .isPresent()) {
      return Optional.of(crashing(pod, container, termination));
    }
    return waiting
        .filter(unused -> !Pods.isStarting(reason))
        .map(
            stuck ->
                broken(
                    pod,
                    "ContainerCannotStart",
                    "cannot start container "
                        + container.getName()
                        + ": "
                        + Wording.clause(requireNonNullElse(stuck.getMessage(), reason)),
                    "Read " + Wording.kubectl("describe pod", pod) + "."));
  }

  private static ChainLink crashing(
      Pod pod, ContainerStatus container, Optional<ContainerStateTerminated> termination) {
    String subject = "keeps losing container " + container.getName();
    if (termination.filter(ended -> "OOMKilled".equals(ended.getReason())).isPresent()) {
      return broken(
          pod, "OutOfMemory", subject + ", which runs out of memory", "Raise its memory limit.");
    }
    return broken(
        pod,
        "CrashLooping",
        subject
            + termination.map(ended -> ", last with exit status " + ended.getExitCode()).orElse(""),
        "Read " + Wording.kubectl("logs --previous -c " + container.getName(), pod) + ".");
  }

  private static Optional<ChainLink> failingProbe(Pod pod, PodStatus status) {
    Set<String> runningUnready =
        status.getContainerStatuses().stream()
            .filter(each -> each.getState() != null && each.getState().getRunning() != null)
            .filter(
                each ->
                    !Boolean.TRUE.equals(each.getReady())
                        && !Boolean.FALSE.equals(each.getStarted()))
            .map(ContainerStatus::getName)
            .collect(Collectors.toSet());
    return pod.getSpec().getContainers().stream()
        .filter(each -> runningUnready.contains(each.getName()) && each.getReadinessProbe() != null)
        .findFirst()
        .map(
            container ->
                broken(
                    pod,
                    "ReadinessProbeFailing",
                    "runs, but container "
                        + container.getName()
                        + " does not pass its readiness probe"
                        + describe(container.getReadinessProbe()),
                    "Read the probe's answer in " + Wording.kubectl("describe pod", pod) + "."));
  }

  private static String describe(Probe probe) {
    HTTPGetAction get = probe.getHttpGet();
    if (get != null) {
      return " (GET "
          + requireNonNullElse(get.getPath(), "/")
          + " on port "
          + get.getPort().getValue()
          + ")";
    }
    return probe.getTcpSocket() == null
        ? ""
        : " (TCP port " + probe.getTcpSocket().getPort().getValue() + ")";
  }

  private static boolean isRecent(ContainerStateTerminated ended, Instant now) {
    return ended.getFinishedAt() == null
        || Instant.parse(ended.getFinishedAt()).plus(RECENT).isAfter(now);
  }

  private static ChainLink broken(Pod pod, String reason, String predicate, String remedy) {
    return ChainLink.broken(
        LINK, reason, "Pod " + ObjectKey.of(pod) + " " + predicate + ".", remedy);
  }
}
