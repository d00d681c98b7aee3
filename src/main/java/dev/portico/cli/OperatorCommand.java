package dev.portico.cli;

import dev.portico.operator.OperatorProcess;
import jakarta.enterprise.inject.Instance;
import jakarta.inject.Singleton;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "operator",
    description = "Runs the operator. Of several, one leads and the others stand by.")
@Singleton
final class OperatorCommand implements Callable<Integer> {
  private static final String DEFAULT_IMAGE = "localhost/portico:dev";

  @Mixin ClusterOptions cluster = new ClusterOptions();

  @Option(
      names = "--image",
      paramLabel = "IMAGE",
      defaultValue = "${env:RELATED_IMAGE_PORTICO:-" + DEFAULT_IMAGE + "}",
      description =
          "The image of the pods that it runs. Default: $RELATED_IMAGE_PORTICO, or "
              + DEFAULT_IMAGE
              + ".")
  String image = DEFAULT_IMAGE;

  private final Daemon daemon;

  /** Looked up late, since it is built from the options above and only this command needs it. */
  private final Instance<OperatorProcess> process;

  OperatorCommand(Daemon daemon, Instance<OperatorProcess> process) {
    this.daemon = daemon;
    this.process = process;
  }

  @Override
  public Integer call() throws Exception {
    OperatorProcess operator = process.get();
    return daemon.run(operator::isReady, operator::run);
  }
}
