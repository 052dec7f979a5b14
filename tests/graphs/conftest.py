import pytest


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    pytest.importorskip("onnx")
    from tests.graphs.models import classifier, encoder

    folder = tmp_path_factory.mktemp("models")
    classifier(folder / "classifier.onnx")
    encoder(folder / "encoder.onnx")
    return folder
