package dev.portico.proxy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.problem.ObjectKey;
import java.time.Duration;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ChangeQueueTest {
  private final ChangeQueue queue = new ChangeQueue(Duration.ofHours(1));

  @BeforeEach
  void open() throws InterruptedException {
    queue.loadBalancer(new TestSettings().build());
    IntStream.range(0, 1000).forEach(i -> put("first/t" + i, 0));
    queue.synced(100);
    assertThat(take().changes().tables()).as("the whole state").hasSize(1000);
  }

  @Test
  void aBacklogHoldsUpNeitherEndpointsNorAnotherNamespaceAndIsReportedOnlyAsItIsTaken()
      throws InterruptedException {
    IntStream.rangeClosed(1, 300).forEach(i -> put("noisy/t" + i, 100 + i));
    put("quiet/web", 401);
    queue.service(ObjectKey.parse("quiet/web"));

    ChangeQueue.Batch first = take();
    assertThat(first.changes().services()).hasSize(1);
    assertThat(first.changes().tables()).hasSize(256).containsKey(ObjectKey.parse("quiet/web"));
    assertThat(first.revision()).isEqualTo(100 + 255);

    ChangeQueue.Batch second = take();
    assertThat(second.changes().tables()).hasSize(45);
    assertThat(second.revision()).isEqualTo(401);
  }

  @Test
  void manyVersionsOfOneTableTakeOneBatch() throws InterruptedException {
    IntStream.rangeClosed(1, 1000).forEach(i -> put("noisy/edited", 100 + i));

    assertThat(take().revision()).isEqualTo(1100);
  }

  @Test
  void costlyTablesPauseTablesButNotEndpoints() throws InterruptedException {
    queue.tablesTook(Duration.ofMinutes(1));
    put("noisy/next", 101);
    assertThat(queue.take(Duration.ZERO)).isEmpty();

    queue.service(ObjectKey.parse("quiet/web"));
    ChangeQueue.Batch batch = take();
    assertThat(batch.changes().tables()).isEmpty();
    assertThat(batch.revision()).isEqualTo(100);

    queue.tablesTook(Duration.ZERO);
    assertThat(take().revision()).isEqualTo(101);
  }

  private void put(String key, long revision) {
    TestTable table = TestTable.named(key).prefix("shop.test", "/", "web");
    queue.table(table.key, Optional.of(table.member()), revision);
  }

  private ChangeQueue.Batch take() throws InterruptedException {
    return queue.take(Duration.ZERO).orElseThrow();
  }
}
