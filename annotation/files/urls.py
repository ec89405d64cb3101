from django.urls import path

from annotation.lazy import Views

views = Views("annotation.files.uploads.views")


urlpatterns = [
    path("projects/from-files/", views.project_from_files, name="project-from-files"),
    path("projects/from-files/<int:pk>/", views.first_upload, name="first-upload"),
    path("p/<slug:project>/import/", views.import_page, name="import"),
    path("p/<slug:project>/import/<int:pk>/", views.upload_page, name="upload"),
]
