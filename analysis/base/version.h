#pragma once

#define WARPLINT_VERSION "0.3.0"
