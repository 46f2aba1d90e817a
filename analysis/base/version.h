#pragma once

#define WARPLINT_VERSION "0.2.0"
