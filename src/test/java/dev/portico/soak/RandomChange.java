package dev.portico.soak;

/** Writes or deletes one object. Names are unique across kinds. */
record RandomChange(String name, SoakSpec spec, boolean deletes) implements SoakStep.Action {
  static RandomChange put(String name, SoakSpec spec) {
    return new RandomChange(name, spec, false);
  }

  /** Services and pools share a queue, since a pool's deletion waits for its Services. */
  @Override
  public String queue() {
    return spec instanceof SoakSpec.Backend || spec instanceof SoakSpec.Range ? "addresses" : name;
  }

  @Override
  public String toString() {
    return deletes ? "delete " + name : "put " + name + " " + spec;
  }
}
