package skiff;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * A .skiff file. It never changes, so any number of Predictors and threads may share it. Those that
 * are open go on working after it is closed.
 */
public final class Model implements AutoCloseable {
  final Handle handle;
  private final List<Port> inputs;
  private final List<Port> outputs;
  private final int requiredInputs;

  private Model(long pointer, ByteBuffer borrowed) {
    handle = new Handle(this, "Model", pointer, Native::freeModel, borrowed);
    inputs = handle.use(model -> readPorts(model, true));
    outputs = handle.use(model -> readPorts(model, false));
    requiredInputs = handle.use(Native::requiredInputs);
  }

  /** Maps a file. */
  public static Model load(String path) {
    return new Model(Native.loadPath(Native.encode(path), false), null);
  }

  /** Reads a whole file into memory instead, for one that others may overwrite. */
  public static Model loadFileCopy(String path) {
    return new Model(Native.loadPath(Native.encode(path), true), null);
  }

  /**
   * Maps part of an open file, such as an asset in an APK. A length of -1 means to its end. The
   * descriptor may be closed afterwards.
   */
  public static Model load(int descriptor, long offset, long bytes) {
    return new Model(Native.loadDescriptor(descriptor, offset, bytes), null);
  }

  /** Copies any buffer from its position to its limit, and moves neither. */
  public static Model loadCopy(ByteBuffer file) {
    ByteBuffer rest = file.slice();
    if (rest.isDirect()) return new Model(Native.loadBuffer(rest, false), null);
    ByteBuffer copy = Tensor.allocateBuffer(rest.remaining());
    copy.put(rest).flip();
    return loadInPlace(copy);
  }

  /**
   * Uses a direct or mapped buffer from its position to its limit. It is kept from the garbage
   * collector for as long as it is needed, and its bytes must not change.
   */
  public static Model loadInPlace(ByteBuffer file) {
    ByteBuffer rest = Tensor.remainder(file, DataType.UINT8);
    return new Model(Native.loadBuffer(rest, true), rest);
  }

  /** The version of the native library. */
  public static String libraryVersion() {
    return Native.decode(Native.version());
  }

  public List<Port> inputs() {
    return inputs;
  }

  public List<Port> outputs() {
    return outputs;
  }

  /** A run may be given only this many inputs. Any others cut an input into sequences. */
  public int requiredInputs() {
    return requiredInputs;
  }

  public int inputIndex(String name) {
    return indexOf(name, inputs, "input");
  }

  public int outputIndex(String name) {
    return indexOf(name, outputs, "output");
  }

  @Override
  public void close() {
    handle.close();
  }

  private static int indexOf(String name, List<Port> ports, String kind) {
    for (int index = 0; index < ports.size(); ++index) {
      if (name.equals(ports.get(index).name())) return index;
    }
    throw new IllegalArgumentException(
        "the model has no " + kind + " '" + name + "'; give one of " + ports);
  }

  private static List<Port> readPorts(long model, boolean input) {
    List<Port> ports = new ArrayList<>();
    Description description = new Description();
    for (byte[] name;
        (name = Native.port(model, input, ports.size(), description.numbers)) != null;) {
      ports.add(new Port(Native.decode(name), description));
    }
    return Collections.unmodifiableList(ports);
  }
}
