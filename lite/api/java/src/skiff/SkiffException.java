package skiff;

/** A failure that the engine reports. Its message names the cause and the remedy. */
public final class SkiffException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final boolean cancelled;

  SkiffException(String message, boolean cancelled) {
    super(message);
    this.cancelled = cancelled;
  }

  /** True if the Predictor's cancel, suspend or close ended the run. */
  public boolean isCancelled() {
    return cancelled;
  }
}
