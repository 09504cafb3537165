package skiff;

import java.lang.ref.PhantomReference;
import java.lang.ref.ReferenceQueue;
import java.util.Collections;
import java.util.HashSet;
import java.util.Set;
import java.util.function.LongConsumer;
import java.util.function.LongFunction;

/**
 * Owns a native object. It is freed once its owner is closed or collected, and no call is using it.
 * Android has java.lang.ref.Cleaner only from API 33.
 */
final class Handle extends PhantomReference<Object> {
  private static final ReferenceQueue<Object> ABANDONED = new ReferenceQueue<>();
  // A reference is queued only if it is itself still reachable.
  private static final Set<Handle> LIVE = Collections.synchronizedSet(new HashSet<>());

  static {
    Thread cleaner = new Thread(Handle::closeAbandoned, "skiff-cleaner");
    cleaner.setDaemon(true);
    cleaner.start();
  }

  private final String kind;
  private final long pointer;
  private final LongConsumer free;
  // Memory that the native object reads, and that must not be collected before it is freed.
  private Object borrowed;
  private int users = 1; // The owner is one, until it is closed.
  private volatile boolean closed;

  /** {@code free} must not refer to the owner, or that is never collected. */
  Handle(Object owner, String kind, long pointer, LongConsumer free, Object borrowed) {
    super(owner, ABANDONED);
    this.kind = kind;
    this.pointer = pointer;
    this.free = free;
    this.borrowed = borrowed;
    LIVE.add(this);
  }

  void requireOpen() {
    if (closed) throw new IllegalStateException("the " + kind + " is closed; make a new one");
  }

  /** Gives the pointer, which is valid until the matching {@link #release}. */
  synchronized long acquire() {
    requireOpen();
    ++users;
    return pointer;
  }

  synchronized void release() {
    if (--users > 0) return;
    free.accept(pointer);
    borrowed = null;
    LIVE.remove(this);
  }

  <T> T use(LongFunction<T> call) {
    acquire();
    try {
      return call.apply(pointer);
    } finally {
      release();
    }
  }

  void run(LongConsumer call) {
    acquire();
    try {
      call.accept(pointer);
    } finally {
      release();
    }
  }

  synchronized Object borrowed() {
    return borrowed;
  }

  /** For a quick call from any thread, which has nothing to do once the object is freed. */
  synchronized void ifAlive(LongConsumer call) {
    if (users > 0) call.accept(pointer);
  }

  synchronized void ifOpen(LongConsumer call) {
    if (!closed) call.accept(pointer);
  }

  synchronized void close() {
    if (closed) return;
    closed = true;
    release();
  }

  private static void closeAbandoned() {
    while (true) {
      try {
        ((Handle) ABANDONED.remove()).close();
      } catch (InterruptedException ignored) {
        // There is no other thread to do this work.
      }
    }
  }
}
