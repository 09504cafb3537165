package skiff;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Runs a {@link Model}. Calls from several threads take turns on its monitor, so a thread that
 * shares it should hold that from a run until it has read the outputs.
 */
public final class Predictor implements AutoCloseable {
  private final Model model;
  private final Consumer<String> log;
  private final Handle handle;
  private final Tensor[] inputs; // Those that the native side points at.
  private final Tensor[] single = new Tensor[1];
  private final ResultMemory[] outputs;
  private final boolean[] isState;
  private final Description description = new Description();
  private boolean hasOutputs;

  public Predictor(Model model) {
    this(model, new Options());
  }

  public Predictor(Model model, Options options) {
    this.model = model;
    log = options.log;
    inputs = new Tensor[model.inputs().size()];
    outputs = new ResultMemory[model.outputs().size()];
    isState = new boolean[outputs.length];
    for (int i = 0; i < outputs.length; ++i) outputs[i] = new ResultMemory();
    handle = model.handle.use(pointer -> {
      long opened = options.openPredictor(pointer, log != null);
      return new Handle(this, "Predictor", opened, Native::freePredictor, model.handle.borrowed());
    });
    if (log != null) handle.run(this::deliverMessages);
  }

  public Model model() {
    return model;
  }

  /**
   * Takes the inputs in the model's order, and reads them in place. One that is optional or bound
   * as state may be null, or left off the end.
   */
  public synchronized void run(Tensor... given) {
    long predictor = handle.acquire();
    try {
      hasOutputs = false;
      if (given.length > inputs.length) {
        throw new IllegalArgumentException(
            "there are " + given.length + " inputs, but the model takes " + model.inputs());
      }
      for (int i = 0; i < inputs.length; ++i) {
        setInput(predictor, i, i < given.length ? given[i] : null);
      }
      if (!Native.run(predictor, this)) {
        for (int i = 0; i < outputs.length; ++i) {
          if (!isState[i]) takeOutput(predictor, i);
        }
      }
      hasOutputs = true;
      if (log != null) deliverMessages(predictor);
    } finally {
      handle.release();
    }
  }

  /** The same for one input, without the garbage of a new array. */
  public synchronized void run(Tensor input) {
    single[0] = input;
    try {
      run(single);
    } finally {
      single[0] = null;
    }
  }

  /** The same by name. */
  public void run(Map<String, Tensor> named) {
    Tensor[] given = new Tensor[inputs.length];
    named.forEach((name, tensor) -> given[model.inputIndex(name)] = tensor);
    run(given);
  }

  /**
   * An output of the last run. The next run, to which it may be an input, overwrites it. Reading it
   * later, even after {@link #close}, is safe.
   */
  public synchronized Tensor output(int index) {
    handle.requireOpen();
    requireOutput(index);
    if (!hasOutputs) throw new IllegalStateException("there are no outputs until a run succeeds");
    if (isState[index]) { // It stays in the engine unless it is asked for.
      long predictor = handle.acquire();
      try {
        takeOutput(predictor, index);
      } finally {
        handle.release();
      }
    }
    return outputs[index].tensor;
  }

  public Tensor output(String name) {
    return output(model.outputIndex(name));
  }

  /**
   * Later runs write an output into a direct buffer in the native byte order, from its position to
   * its limit, until it is set to null. A run fails if that is too small.
   */
  public synchronized void setOutput(int index, ByteBuffer buffer) {
    requireOutput(index);
    ByteBuffer rest =
        buffer == null ? null : Tensor.writableRemainder(buffer, model.outputs().get(index).type());
    for (int i = 0; i < outputs.length; ++i) {
      if (i != index && overlap(rest, outputs[i].buffer)) {
        throw new IllegalArgumentException(
            "the buffer overlaps that of output " + i + "; give each output its own");
      }
    }
    handle.run(predictor -> Native.setOutput(predictor, index, rest));
    hasOutputs = false;
    outputs[index].replace(rest);
    outputs[index].isCallers = rest != null;
  }

  public void setOutput(String name, ByteBuffer buffer) {
    setOutput(model.outputIndex(name), buffer);
  }

  /**
   * Makes each run's output the next run's input, without a copy. That input may then be left out.
   * It starts as zeros, and giving it sets the state.
   */
  public synchronized void bindState(int output, int input) {
    handle.run(predictor -> Native.bindState(predictor, output, input));
    isState[output] = true;
  }

  public void bindState(String output, String input) {
    bindState(model.outputIndex(output), model.inputIndex(input));
  }

  public synchronized void resetState() {
    handle.run(Native::resetState);
  }

  /**
   * Lets go of the last inputs and outputs and all working memory, but keeps the state. The next
   * run is as slow as a first one.
   */
  public synchronized void releaseMemory() {
    handle.run(predictor -> {
      hasOutputs = false;
      for (int i = 0; i < inputs.length; ++i) setInput(predictor, i, null);
      Native.releaseMemory(predictor);
    });
    for (ResultMemory output : outputs) {
      if (!output.isCallers) output.replace(null);
    }
  }

  /** From any thread. A run in progress fails before its next kernel; a later one is unaffected. */
  public void cancel() {
    handle.ifAlive(Native::cancel);
  }

  /** As {@link #cancel}, but later runs fail too, until {@link #resume}. It cannot miss a run. */
  public void suspend() {
    handle.ifAlive(Native::suspend);
  }

  /** From any thread. */
  public void resume() {
    handle.ifOpen(Native::resume);
  }

  /** The kernels of the last run, and where each ran. */
  public synchronized List<Step> steps() {
    return handle.use(predictor -> {
      List<Step> steps = new ArrayList<>();
      for (byte[] texts;
          (texts = Native.step(predictor, steps.size(), description.numbers)) != null;) {
        steps.add(new Step(Native.decode(texts), description));
      }
      return steps;
    });
  }

  /** How many threads it uses, counting the caller's. */
  public int threads() {
    return handle.use(Native::threads);
  }

  /** The names of the OpenCL and FPGA devices in use, or "". */
  public String device() {
    return Native.decode(handle.use(Native::device));
  }

  /** The memory that the last run's tensors shared. */
  public synchronized long arenaBytes() {
    return handle.use(Native::arenaBytes);
  }

  /** From any thread. It cancels a run in progress, which frees the memory as it ends. */
  @Override
  public void close() {
    handle.close();
    suspend();
  }

  private void setInput(long predictor, int index, Tensor tensor) {
    if (tensor == inputs[index]) return;
    if (tensor == null) {
      Native.setInput(predictor, index, null, 0, null);
    } else {
      Native.setInput(predictor, index, tensor.elements, tensor.type.ordinal(), tensor.shape);
    }
    inputs[index] = tensor;
  }

  private void takeOutput(long predictor, int index) {
    Native.describeOutput(predictor, index, description.numbers);
    outputs[index].fit(description);
    Native.takeOutput(predictor, index, outputs[index].buffer);
  }

  // Outside the engine, so that the app's code may throw, or call this Predictor.
  private void deliverMessages(long predictor) {
    for (byte[] message; (message = Native.takeMessage(predictor)) != null;) {
      log.accept(Native.decode(message));
    }
  }

  private void requireOutput(int index) {
    if (index < 0 || index >= outputs.length) {
      throw new IndexOutOfBoundsException(
          "there is no output " + index + "; the model has " + model.outputs());
    }
  }

  private static boolean overlap(ByteBuffer a, ByteBuffer b) {
    if (a == null || b == null) return false;
    long distance = Native.addressOf(b) - Native.addressOf(a);
    return distance < a.capacity() && -distance < b.capacity();
  }
}
