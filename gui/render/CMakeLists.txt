warpsight_gui_library(render PUBLIC warpsight_gui_model Qt6::Gui HEADERS QPainter QPainterPath algorithm cmath memory)
