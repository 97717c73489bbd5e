"""Short ways to work a page that AppTest has opened."""


def labelled(widgets, label):
    return next(widget for widget in widgets if label in widget.label)


def text_of(elements):
    """With what their help holds."""
    texts = (text for each in elements for text in (each.value, getattr(each, "help", "")) if text)
    return " ".join(texts).replace("\\", "")


def click(app, label):
    assert not labelled(app.button, label).click().run().exception
    return app


def load(app, path, confirm=False):
    labelled(app.segmented_control, "Source").set_value("Path on this computer").run()
    labelled(app.text_input, "full path").set_value(str(path)).run()
    return click(app, "Yes, it does") if confirm else app


def upload(app, label, name, content):
    content = content if isinstance(content, bytes) else content.to_csv(index=False).encode()
    assert not labelled(app.file_uploader, label).set_value([(name, content, "text/csv")]).run().exception
    return app


def figures(app):
    return {metric.label: metric.value for metric in app.metric}


def choose_method(app, name):
    if f"method-{name}" not in [button.key for button in app.button]:
        labelled(app.pills, "What is your situation?").set_value("Show all methods").run()
    return app.button(key=f"method-{name}").click().run()
