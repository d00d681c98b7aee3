package dev.portico.soak;

/** Writes or deletes one object. Names are unique across kinds. */
record Change(String name, Spec spec, boolean deletes) implements Step.Action {
  static Change put(String name, Spec spec) {
    return new Change(name, spec, false);
  }

  /** Services and pools share a lane, since a pool's deletion waits for its Services. */
  @Override
  public String lane() {
    return spec instanceof Spec.Backend || spec instanceof Spec.Range ? "addresses" : name;
  }

  @Override
  public String toString() {
    return deletes ? "delete " + name : "put " + name + " " + spec;
  }
}
