package dev.portico.operator.addresspool;

import dev.portico.testing.AddressRace;
import dev.portico.testing.Rig;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class AddressRaceIT {
  @Test
  void twoHundredServicesShareOutAHundredAddressesThoughTheOperatorIsKilled() throws Exception {
    try (Rig rig = new Rig("address-race")) {
      AddressRace.run(
          rig.cluster,
          "race",
          () -> {
            rig.operator().close();
            rig.startOperator();
          });
    }
  }
}
