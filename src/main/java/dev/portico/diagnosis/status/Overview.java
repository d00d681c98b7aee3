package dev.portico.diagnosis.status;

import dev.portico.diagnosis.OperatorLink;
import dev.portico.diagnosis.Viewpoint;
import dev.portico.report.Link;
import dev.portico.report.StatusReport;

/** Gathers the state of every job. */
public final class Overview {
  private Overview() {}

  public static StatusReport of(Viewpoint view) {
    Board board = new Board();
    operator(board, view);
    IngressStatusBoard.fill(board, view);
    NodeStatusBoard.fill(board, view);
    ApiStatusBoard.fill(board, view);
    return board.report();
  }

  private static void operator(Board board, Viewpoint view) {
    Link link = OperatorLink.of(view);
    if (link.state() == Link.State.UNKNOWN) {
      board.unknown(link.summary());
      return;
    }
    board.add(
        new StatusReport.Part(
            "Operator",
            view.porticoNamespace(),
            !link.breaks(),
            link.breaks() ? "not running" : link.summary()));
    if (link.breaks()) {
      board.add(link, null);
    }
  }
}
