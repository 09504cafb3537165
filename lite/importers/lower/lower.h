// The lowerings that the frameworks share.
#pragma once

#include "lite/importers/lower/activations.h"
#include "lite/importers/lower/control.h"
#include "lite/importers/lower/indexing.h"
#include "lite/importers/lower/linear.h"
#include "lite/importers/lower/noise.h"
#include "lite/importers/lower/quantize.h"
#include "lite/importers/lower/shapes.h"
#include "lite/importers/lower/spatial.h"
#include "lite/importers/lower/statistics.h"
