package skiff.tests;

import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.FloatBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.function.BooleanSupplier;
import java.util.function.IntConsumer;
import org.junit.Test;
import org.junit.function.ThrowingRunnable;
import skiff.Converter;
import skiff.DataType;
import skiff.Framing;
import skiff.Model;
import skiff.Options;
import skiff.Picture;
import skiff.Predictor;
import skiff.SkiffException;
import skiff.Tensor;
import skiff.ThreadPool;

/** Misuse that would corrupt memory in C. */
public final class LifetimeTest extends Fixture {
  private static final Tensor FOREVER = Tensor.of(new long[] {10_000_000}); // The limit.

  private static void collectUntil(BooleanSupplier done) {
    do {
      System.gc();
    } while (!done.getAsBoolean());
  }

  private static boolean isMapped(String name) {
    try {
      return new String(read("/proc/self/maps"), StandardCharsets.UTF_8).contains(name);
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  private static String copyOfWeights(String name) throws IOException {
    return Files.copy(Paths.get("weights.skiff"), Paths.get(name)).toString();
  }

  private static void inParallel(int threads, IntConsumer work) {
    CompletableFuture<?>[] results = new CompletableFuture<?>[threads];
    Arrays.setAll(results,
        i -> CompletableFuture.runAsync(() -> work.accept(i), task -> new Thread(task).start()));
    CompletableFuture.allOf(results).join();
  }

  private static boolean isInTheEngine(Thread thread) {
    StackTraceElement[] stack = thread.getStackTrace();
    return stack.length > 0 && stack[0].isNativeMethod() && stack[0].getMethodName().equals("run");
  }

  /** Ends a run that would never end by itself. */
  private static void assertEndedBy(Predictor predictor, Runnable end) throws Exception {
    FutureTask<SkiffException> run =
        new FutureTask<>(() -> assertThrows(SkiffException.class, () -> predictor.run(FOREVER)));
    Thread runner = new Thread(run);
    runner.start();
    while (!isInTheEngine(runner) && !run.isDone()) Thread.yield();
    while (!run.isDone()) end.run();
    assertTrue(run.get().isCancelled());
  }

  @Test
  public void refusesUseAfterClose() {
    Model model = Model.load("picture.skiff");
    ThreadPool pool = new ThreadPool(2);
    Predictor predictor = new Predictor(model, new Options().pool(pool));
    Converter converter = new Converter(model);
    Picture picture = Picture.of(new int[1], 1, 1);
    Tensor x = converter.convert(picture);
    predictor.run(x);
    for (int twice = 0; twice < 2; ++twice) {
      model.close();
      pool.close();
      predictor.close();
      converter.close();
    }
    predictor.cancel();
    ThrowingRunnable[] uses = {()
                                   -> new Predictor(model),
        ()
            -> new Converter(model),
        ()
            -> open("step", new Options().pool(pool)),
        ()
            -> predictor.run(x),
        ()
            -> predictor.output(0),
        ()
            -> predictor.setOutput(0, null),
        ()
            -> predictor.bindState(0, 0),
        predictor::resetState, predictor::releaseMemory, predictor::steps, predictor::threads,
        predictor::device, predictor::arenaBytes,
        () -> converter.convert(picture), () -> converter.toPicture(new float[2])};
    for (ThrowingRunnable use : uses) assertRefused(IllegalStateException.class, "is closed", use);
  }

  @Test
  public void refusesNulls() {
    Model model = Model.load("picture.skiff");
    Predictor predictor = new Predictor(model);
    Converter converter = new Converter(model);
    Picture picture = Picture.of(new int[1], 1, 1);
    ThrowingRunnable[] uses = {()
                                   -> Model.load(null),
        ()
            -> Model.loadCopy(null),
        ()
            -> Model.loadInPlace(null),
        ()
            -> model.inputIndex(null),
        ()
            -> new Predictor(null),
        ()
            -> new Predictor(model, null),
        ()
            -> new ThreadPool(1, null),
        ()
            -> new Options().targets(null),
        ()
            -> predictor.run((Tensor[]) null),
        ()
            -> predictor.output(null),
        ()
            -> Tensor.wrap(null, DataType.INT8),
        ()
            -> Tensor.allocate(null),
        ()
            -> Tensor.allocate(DataType.INT8, (long[]) null),
        ()
            -> converter.convert(null),
        ()
            -> converter.convert(picture, null),
        ()
            -> converter.convert(picture, new Framing(), null),
        ()
            -> converter.toPicture(null),
        () -> Picture.wrapPlanes(direct(4), null, null, 2, 2, 2, 1, 1)};
    for (ThrowingRunnable use : uses) assertThrows(NullPointerException.class, use);
    assertRefused(SkiffException.class, "has no data", () -> predictor.run((Tensor) null));
  }

  @Test
  public void outputsOutliveEverything() {
    Predictor predictor = open("step");
    predictor.run(vector(1, 2));
    FloatBuffer outgrown = predictor.output(0).floats();
    predictor.run(vector(new float[1 << 20]));
    FloatBuffer released = predictor.output(0).floats();
    predictor.releaseMemory();
    predictor.run(vector(7));
    FloatBuffer closed = predictor.output(0).floats();
    predictor.close();
    predictor = null;
    System.gc();
    assertEquals(3, outgrown.get(1), 0);
    assertEquals(1, released.get((1 << 20) - 1), 0);
    assertEquals(8, closed.get(0), 0);
  }

  @Test
  public void goesOnAfterJavaRunsOutOfMemory() {
    try (Predictor predictor = open("range")) {
      Tensor three = Tensor.of(new long[] {3});
      predictor.run(three);
      // The JVM is started with less direct memory than this output takes.
      assertThrows(OutOfMemoryError.class, () -> predictor.run(Tensor.of(new long[] {9 << 20})));
      assertThrows(IllegalStateException.class, () -> predictor.output(0));
      predictor.run(three);
      assertArrayEquals(new long[] {0, 1, 2}, predictor.output(0).toLongArray());
    }
  }

  @Test
  public void closingFreesAtOnce() throws IOException {
    Model model = Model.load(copyOfWeights("closed.skiff"));
    Predictor predictor = new Predictor(model);
    model.close();
    assertMultiplies(predictor);
    assertTrue(isMapped("closed.skiff"));
    predictor.close();
    assertFalse(isMapped("closed.skiff"));
  }

  @Test
  public void whatIsNeverClosedIsFreed() throws IOException {
    Predictor[] held = {null};
    // Its log refers back to it, as an app's often will.
    List<Predictor> cycle = new ArrayList<>();
    held[0] = new Predictor(Model.load(copyOfWeights("forgotten.skiff")), logInto(cycle));
    cycle.add(held[0]);
    cycle = null;
    System.gc();
    assertMultiplies(held[0]);
    assertTrue(isMapped("forgotten.skiff"));
    held[0] = null;
    collectUntil(() -> !isMapped("forgotten.skiff"));
  }

  private static Options logInto(List<Predictor> list) {
    return new Options().log(message -> list.size());
  }

  @Test
  public void aBorrowedModelLastsAsLongAsItsPredictors() throws IOException {
    Predictor predictor;
    try (FileChannel file = FileChannel.open(Paths.get(copyOfWeights("borrowed.skiff")));
        Model model = Model.loadInPlace(file.map(FileChannel.MapMode.READ_ONLY, 0, file.size()))) {
      predictor = new Predictor(model);
      // Once this is unmapped, the collector has had its chance at the other.
      FileChannel.open(Paths.get(copyOfWeights("witness.skiff")))
          .map(FileChannel.MapMode.READ_ONLY, 0, 1);
    }
    collectUntil(() -> !isMapped("witness.skiff"));
    assertTrue(isMapped("borrowed.skiff"));
    assertMultiplies(predictor);
    predictor.close();
    collectUntil(() -> !isMapped("borrowed.skiff"));
  }

  @Test
  public void cancelsFromAnotherThread() throws Exception {
    try (Predictor predictor = open("loop")) {
      assertEndedBy(predictor, predictor::cancel);
      predictor.cancel();
      predictor.run(Tensor.of(new long[] {5}));
      assertHolds(predictor.output(0), 5);
    }
  }

  @Test
  public void suspendsUntilResumed() {
    try (Predictor predictor = open("loop")) {
      predictor.suspend();
      assertTrue(assertThrows(SkiffException.class, () -> predictor.run(FOREVER)).isCancelled());
      predictor.resume();
      predictor.run(Tensor.of(new long[] {5}));
      assertHolds(predictor.output(0), 5);
    }
  }

  @Test
  public void closesDuringARun() throws Exception {
    Predictor predictor = open("loop");
    assertEndedBy(predictor, predictor::close);
    assertRefused(IllegalStateException.class, "closed", () -> predictor.run(FOREVER));
  }

  @Test
  public void threadsTakeTurnsOnOnePredictor() {
    try (Predictor predictor = open("step")) {
      inParallel(4, thread -> {
        float[] x = new float[1 + 1000 * thread];
        x[0] = thread;
        Tensor input = vector(x);
        for (int run = 0; run < 300; ++run) {
          predictor.run(input);
          predictor.releaseMemory();
          synchronized (predictor) {
            predictor.run(input);
            assertEquals(x.length, predictor.output(0).size());
            assertEquals(thread + 1, predictor.output(0).floats().get(0), 0);
          }
        }
      });
    }
  }

  @Test
  public void predictorsShareAModelAndAPool() {
    Predictor[] predictors = new Predictor[3];
    try (Model model = Model.load("weights.skiff");
        ThreadPool pool = new ThreadPool(2, "unpinned")) {
      inParallel(3, i -> predictors[i] = new Predictor(model, new Options().pool(pool)));
    }
    inParallel(3, i -> {
      assertEquals(2, predictors[i].threads());
      for (int run = 0; run < 10; ++run) assertMultiplies(predictors[i]);
      predictors[i].close();
    });
  }

  @Test
  public void closeRacesWithEverything() {
    for (int round = 0; round < 100; ++round) {
      Model model = Model.load("step.skiff");
      Predictor predictor = new Predictor(model);
      inParallel(4, thread -> {
        try {
          while (thread == 0) new Predictor(model).close();
          while (thread == 1) predictor.run(vector(1, 2));
          model.close();
          predictor.close();
        } catch (SkiffException failure) {
          assertTrue(failure.isCancelled());
        } catch (IllegalStateException failure) {
          assertTrue(failure.getMessage().contains("closed"));
        }
      });
    }
  }
}
