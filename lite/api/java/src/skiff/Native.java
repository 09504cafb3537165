package skiff;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;

/**
 * The functions of libskiff_jni, which trust their arguments. Buffers are direct, and are used from
 * 0 to their capacity. Text is UTF-8 in byte arrays, since JNI's own strings encode NUL and
 * characters past U+FFFF differently.
 */
final class Native {
  static {
    System.loadLibrary("skiff_jni");
  }

  private Native() {}

  static byte[] encode(String text) {
    if (text.indexOf('\0') >= 0) {
      throw new IllegalArgumentException("a path or name cannot hold a NUL character");
    }
    return text.getBytes(UTF_8);
  }

  static String decode(byte[] text) {
    return new String(text, UTF_8);
  }

  /** The library calls this to throw. */
  static void fail(byte[] message, boolean cancelled) {
    throw new SkiffException(decode(message), cancelled);
  }

  static native byte[] version();
  static native long addressOf(ByteBuffer buffer);

  static native long loadPath(byte[] path, boolean copy);
  static native long loadDescriptor(int descriptor, long offset, long bytes);
  static native long loadBuffer(ByteBuffer buffer, boolean inPlace);
  static native void freeModel(long model);
  /** Gives its name, or null past the last. */
  static native byte[] port(long model, boolean input, int index, long[] description);
  static native int requiredInputs(long model);

  static native long createPool(int threads, byte[] cores);
  static native void freePool(long pool);

  static native long openPredictor(long model, long pool, byte[] targets, byte[] maxIsa,
      byte[] device, byte[] cacheDir, byte[] cores, int threads, boolean profile, boolean fp16,
      boolean tune, boolean log);
  static native void freePredictor(long predictor);
  /** A null buffer leaves it out. The caller keeps the buffer alive. */
  static native void setInput(long predictor, int index, ByteBuffer data, int type, long[] shape);
  static native void setOutput(long predictor, int index, ByteBuffer buffer);
  /**
   * True if every output but the state has the memory and shape that takeOutput last gave it. The
   * owner is passed so that neither it nor its buffers are collected meanwhile.
   */
  static native boolean run(long predictor, Predictor owner);
  /** It also forgets the output's buffer, which Java may then replace. */
  static native void describeOutput(long predictor, int index, long[] description);
  /** Puts an output in `buffer`, where later runs write it if it fits. */
  static native void takeOutput(long predictor, int index, ByteBuffer buffer);
  static native void bindState(long predictor, int output, int input);
  static native void resetState(long predictor);
  /** It also forgets the buffers of takeOutput. */
  static native void releaseMemory(long predictor);
  static native void cancel(long predictor);
  static native void suspend(long predictor);
  static native void resume(long predictor);
  /** The oldest that has not been taken, or null. */
  static native byte[] takeMessage(long predictor);
  /** Gives its four texts with NUL between them, or null past the last. */
  static native byte[] step(long predictor, int index, long[] description);
  static native byte[] device(long predictor);
  static native int threads(long predictor);
  static native long arenaBytes(long predictor);

  /** Null arrays mean the stored recipe. */
  static native long openConverter(long model, int input, int[] choices, float[] numbers);
  static native void freeConverter(long converter);
  /** Without a buffer to write into, it only describes the result. */
  static native void convert(long converter, int[] picture, ByteBuffer data, ByteBuffer u,
      ByteBuffer v, int[] framing, ByteBuffer into, long[] description);
  static native void toPicture(long converter, float[] xy);
}
