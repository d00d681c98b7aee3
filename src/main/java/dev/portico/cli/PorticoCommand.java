package dev.portico.cli;

import org.eclipse.microprofile.config.ConfigProvider;
import picocli.CommandLine;
import picocli.CommandLine.Command;

@Command(
    name = "portico",
    description = "Gets traffic into a cluster, and says why when it does not arrive.",
    mixinStandardHelpOptions = true,
    scope = CommandLine.ScopeType.INHERIT,
    versionProvider = PorticoCommand.BuildVersion.class,
    subcommands = {
      OperatorCommand.class,
      AgentCommand.class,
      HaproxyCommand.class,
      CleanupCommand.class
    })
final class PorticoCommand {

  static final class BuildVersion implements CommandLine.IVersionProvider {
    @Override
    public String[] getVersion() {
      return new String[] {
        "portico "
            + ConfigProvider.getConfig().getValue("quarkus.application.version", String.class)
      };
    }
  }
}
